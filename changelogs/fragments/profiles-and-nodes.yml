---
minor_changes:
  - perfprofile - ``split_reserved_across_numa`` can go with the topology policy ``single-numa-node``.
  - node_verify - a check can have the status ``warning``, with which the node still passes. A cordoned node has one.
  - node_verify - the CPUs of a pod with ``irq-load-balancing.crio.io`` set to ``housekeeping`` are checked.
bugfixes:
  - >-
    perfprofile, nodepool - kubelet settings that the Machine Config Operator refuses, that have the wrong type, or with
    which the kubelet does not start are refused before any write.
  - >-
    perfprofile, nodepool - kubelet settings that never reach the kubelet, such as a misspelt key or
    ``systemReserved.cpu``, give a warning and are no longer waited for.
  - >-
    nodepool - ``mixed_cpus`` and alpha CPU policy options are refused where the hosted cluster lacks their feature gate,
    and the annotation ``dra-resource-management`` before OpenShift 4.22.
  - >-
    perfprofile, nodepool - a new CPU frequency, or kubelet settings that the operator renders as before, apply live and
    need no ``allow_disruption``.
  - perfprofile, workload_check - huge pages from ``additional_kernel_args`` count in what a node offers.
  - node_verify - a saved OpenShift tree's ``systemReserved`` is read from ``/etc/node-sizing.env``.
  - node_verify - NUMA nodes or online CPUs that could not be read no longer let a check pass.
  - >-
    cfs_quota_check - a container that starts or ends during the audit, or whose resize was put off, is no longer
    ``unknown``.
