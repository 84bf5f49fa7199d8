---
minor_changes:
  - nodepool, pool_info, site_plan, site_check - a pool's plan has ``node_selector``, the labels that select its nodes. A plan
    without it, as 1.0.0 returned, is still accepted.
  - Messages use the field's words, such as ``normalized`` for ``mended`` and ``ownership of flavor`` for ``marks of flavor``.
    The key ``mend`` stays in results and reports.
