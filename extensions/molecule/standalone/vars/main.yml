---
# This scenario needs the standalone lab. Its pool is the lab's two workers, and it has no cloud.
cnf_cluster: {name: demo, platform: standalone}
cnf_allow_disruption: true
cnf_pools:
  - name: edge
    nodes: {node-role.kubernetes.io/worker: ""}
    profile: {reserved_count: 2}
    labels: {zone: edge}
