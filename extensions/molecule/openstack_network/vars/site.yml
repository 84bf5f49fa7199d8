---
cnf_cluster: {name: demo}
cnf_openstack: {cloud: tenant, admin_cloud: admin}
cnf_networks:
  - {name: molecule-site, physical_network: sriov1, vlan: 801, cidr: 198.51.100.0/24}
own_networks:
  - {name: molecule-own, kind: dpdk, physical_network: dpdk0, vlan: 802, mtu: 8000, cidr: 203.0.113.0/24}
