---
argument_specs:
  main:
    short_description: Manage the provider networks of a cluster
    description:
      - Creates SR-IOV and OVS-DPDK provider networks with their subnets, and shares them with the cluster's project.
    author: The cnf.tuning maintainers
    options:
      openstack_network_cluster:
        description: The cluster's C(name), C(platform) and C(namespace), for the tags. The default is C(cnf_cluster).
        type: dict
      openstack_network_openstack:
        description: The project's login and the administrator's. The default is C(cnf_openstack).
        type: dict
        options:
          cloud:
            description: The cluster's project, as a name in C(clouds.yaml) or as a mapping of the same shape.
            type: raw
          admin_cloud:
            description: An administrator's login, in the same form. Without it the networks are only checked.
            type: raw
      openstack_network_networks:
        description: The networks, as for M(cnf.tuning.nfv_network). The default is C(cnf_networks).
        type: list
        elements: dict
      openstack_network_state:
        description: V(absent) removes what the collection made or added, once nothing else uses it.
        type: str
        choices: [present, absent]
        default: present
      openstack_network_purge:
        description: Whether V(absent) also covers networks that carry the cluster's tag and are not listed.
        type: bool
        default: false
      openstack_network_keep:
        description: The names or ids of networks that V(absent) leaves alone.
        type: list
        elements: str
        default: []
