# yaml-language-server: $schema=../site.schema.json
---
# A standalone cluster whose nodes exist, on any infrastructure. See docs/tutorials/standalone.md.
cnf_cluster:
  name: demo
  platform: standalone

cnf_pools:
  - name: worker-cnf
    nodes: {node-role.kubernetes.io/worker: ""}  # or a list of names
    profile:
      reserved_count: 2
      hugepages:
        - {size: 1G, count: 4, node: 0}
