---
cnf_cluster: {name: demo}
cnf_openstack: {cloud: tenant}
cnf_pools:
  - name: demo-static
    replicas: 1
    flavor: m1.large
    profile: {kubelet_only: true, reserved: "1"}
    taints: [{key: dedicated, value: cnf}]
