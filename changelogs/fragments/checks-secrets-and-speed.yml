---
minor_changes:
  - A ``timeout`` of 0 looks once in every module, and a negative one is refused before any write.
security_fixes:
  - On ansible-core 2.22, a kubeconfig or a cloud that is given in place no longer reaches the system log.
  - Raw ``pods``, a miswritten Secret and a password in a broken ``secure.yaml`` stay out of logs and messages.
bugfixes:
  - node_verify, site_report - what could not be read is ``unknown``, and a CPU mask may lack only offline CPUs. Nodes that
    passed wrongly now have findings.
  - pacemaker_utilization - a rerun waits for an agent's restart, and ``pacemaker_utilization_hosts`` given as text no
    longer matches part of a name.
  - perfprofile - refuse a switch between a profile and a KubeletConfig that would drop other manifests.
  - nfv_flavor - keep the hosts and keys of an aggregate that somebody else's flavor selects, and compare extra specs by
    meaning.
  - sriov_config - refuse the machine network whichever other ports a node has.
  - workload - wait for the quota of a pod that is being replaced, and never call a refused edit ready.
