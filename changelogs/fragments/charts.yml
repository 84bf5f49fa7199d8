---
minor_changes:
  - workload, workload_check, site_check, site_plan - a workload can be a Helm chart (``helm``) or a kustomization
    (``kustomize``). The playbooks and roles render it, and the modules take the result of ``workload_render`` as
    ``rendered``. Install and upgrade hooks run once for each change, and generated passwords are kept.
  - workload - ``ready_when`` gives JMESPath conditions for a workload's objects, and a workload may consist of custom
    objects alone.
  - workload - a CRD may be in the same site as its objects. It is applied and established first.
bugfixes:
  - workload - a custom object with ``Ready=False``, or with a ``Ready`` from an earlier generation, is not ready, also
    when it has no pod template. A deploy that passed over such an object now waits for it.
  - workload - ``absent`` removes custom objects that have finalizers before the operator that has to finalize them.
