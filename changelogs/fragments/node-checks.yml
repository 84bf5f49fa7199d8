---
minor_changes:
  - node_verify - reads a pool's ``node_config`` back from its nodes, with no further exec. That covers sysctls, kernel
    modules, kdump, container runtime settings, the TuneD profile and the files of its MachineConfigs.
  - workload, workload_check, site_check, site_plan - the prediction refuses a pod whose sysctl the kubelet would forbid,
    and warns of an SCTP port on a pool that does not load the module.
