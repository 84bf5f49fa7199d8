# yaml-language-server: $schema=../../../../../site.schema.json
---
# The lab's standalone cluster, in place of your own. Tuning its two workers reboots them.
cnf_cluster: {name: demo, platform: standalone}
cnf_allow_disruption: true
cnf_pools:
  - name: user-plane
    nodes: {node-role.kubernetes.io/worker: ""}
    labels: {example.com/plane: user}
    profile:
      reserved_count: 2
      hugepages: [{size: 1G, count: 4, node: 0}]
