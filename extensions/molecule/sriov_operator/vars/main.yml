---
cnf_cluster: {name: demo, namespace: clusters}
cnf_openstack: {cloud: tenant, admin_cloud: admin}
cnf_networks:
  - name: n3
    physical_network: sriov0
    vlan: 103
    cidr: 198.51.100.0/24
    attachments:
      - namespace: default
cnf_pools:
  - name: demo-sriov
    replicas: 1
    networks: [n3]
    flavor: {name: m1.sriov, vcpus: 4, ram: 8192, disk: 100}
