---
bugfixes:
  - workload, workload_check - the prediction packs different pods onto nodes, and reads node affinity, pod affinity and
    anti-affinity, spread constraints, host ports, the runtime class's selector and the VFs that attachments bring. What
    it does not evaluate is ``unknown``, where it used to be ``yes``.
  - workload, workload_check - an init container's hold on a NUMA node is predicted, and CRI-O's annotations are judged
    by the nodes' version.
  - workload - an update that has no quota or no node for its extra pod is refused before any write.
  - workload - Helm's test, delete and rollback hooks are left out, and a key that is given twice is only warned of.
