---
major_changes:
  - "Standalone OpenShift is a second platform: ``cnf_cluster: {platform: standalone}``. A pool is a MachineConfigPool and a
    profile, with a MachineSet on OpenStack or with ``nodes`` that exist. See ``docs/standalone.md``."
minor_changes:
  - site_plan - add ``platform`` and ``worker_machine_set``, for a standalone cluster's manifests.
