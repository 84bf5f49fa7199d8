---
minor_changes:
  - cnf_rules - judges a site offline by the telco core reference design, and by certsuite's rules on pinned pods and
    drains. Each result names its source and the edit that satisfies it, and waivers are shown in the report.
  - site_report - the options ``rules``, ``leftovers`` and ``left_out`` add design rules, what the site no longer has, and the
    parts that a run left out. A run that left parts out keeps the last whole passing report beside its own.
  - site_report - shows each pool's node configuration and each node's hypervisor, and warns if nodes of a pool share one.
  - sriov_config - ``injector_match_condition`` sets the feature gate ``resourceInjectorMatchCondition``.
  - workload - ``testpmd`` takes ``startup_probe`` and ``capabilities``.
