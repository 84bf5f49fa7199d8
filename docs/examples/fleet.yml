---
# An inventory with one host for each hosted cluster. These share a flavor and a network.
all:
  vars:
    cnf_cluster:
      name: "{{ inventory_hostname }}"
    cnf_openstack: {cloud: tenant, admin_cloud: admin}
    cnf_networks:
      - {name: n6, physical_network: sriov1, vlan: 106, cidr: 203.0.113.0/24}
    cnf_pools:
      - name: "{{ inventory_hostname }}-upf"
        replicas: "{{ upf_nodes }}"
        networks: [n6]
        flavor: {name: upf.large, vcpus: 8, ram: 16384, disk: 100, threads_per_core: 2}
        profile: {reserved_count: 2}
  hosts:
    demo: {upf_nodes: 1}
    edge: {upf_nodes: 1}
