---
major_changes:
  - nodepool - a pool's new key ``node_config`` gives its nodes sysctls, kernel modules, allowed unsafe sysctls, kdump,
    container runtime settings and your own MachineConfigs and Tuneds, on both platforms. See ``docs/node-config.md``.
minor_changes:
  - nodepool - a hosted pool takes ``rollout``, with ``max_surge`` and ``max_unavailable``. Changing it starts no rollout.
  - nodepool - a standalone pool takes ``server_group_policy``.
  - nodepool - when a standalone pool gets a new config and new machines in one run, only one of the old nodes reboots
    before they are replaced.
