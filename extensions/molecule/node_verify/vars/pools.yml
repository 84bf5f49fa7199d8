---
cnf_cluster: {name: demo}
cnf_openstack: {cloud: tenant}
cnf_pools:
  - name: verified
    replicas: 1
    flavor: m1.large
    labels: {tier: cnf}
    profile:
      reserved_count: 2
      hugepages: [{size: 2M, count: 64, node: 0}]
