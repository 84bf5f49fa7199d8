---
bugfixes:
  - workload, workload_check - a pod that needs memory which the kernel may keep, or which an init container may still
    hold, is ``unknown``. It used to be ``yes``, though the scheduler or the kubelet could refuse it.
  - workload, workload_check - the prediction names two more refusals by the kubelet. With ``full-pcpus-only`` an init
    container's CPUs do not count as free, and under ``restricted`` its memory keeps the next container from spanning
    NUMA nodes.
