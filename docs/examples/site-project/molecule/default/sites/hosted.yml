# yaml-language-server: $schema=../../../../../site.schema.json
---
# The lab's hosted cluster and its clouds, in place of your own.
cnf_cluster: {name: demo, namespace: clusters}
cnf_openstack: {cloud: tenant, admin_cloud: admin}
cnf_pools:
  - name: user-plane
    replicas: 2
    flavor: {name: upf.medium, vcpus: 8, ram: 16384, disk: 100, threads_per_core: 2}
    labels: {example.com/plane: user}
    profile:
      reserved_count: 2
      hugepages: [{size: 1G, count: 4, node: 0}]
