---
argument_specs:
  main:
    short_description: Manage the Nova flavors of a cluster
    description:
      - Creates flavors with their extra specs and host aggregates, and gives the cluster's project access to them.
    author: The cnf.tuning maintainers
    options:
      openstack_flavor_cluster:
        description: The cluster's C(name), C(platform) and C(namespace), for the tags. The default is C(cnf_cluster).
        type: dict
      openstack_flavor_openstack:
        description: The project's login and the administrator's. The default is C(cnf_openstack).
        type: dict
        options:
          cloud:
            description: The cluster's project, as a name in C(clouds.yaml) or as a mapping of the same shape.
            type: raw
          admin_cloud:
            description: An administrator's login, in the same form. Without it the flavors are only checked.
            type: raw
      openstack_flavor_flavors:
        description: The flavors, as for M(cnf.tuning.nfv_flavor). The default is the flavors of C(cnf_pools).
        type: list
        elements: raw
      openstack_flavor_state:
        description: V(absent) removes what the collection made or added, once nothing else uses it.
        type: str
        choices: [present, absent]
        default: present
      openstack_flavor_purge:
        description: Whether V(absent) also covers flavors that carry the cluster's tag and are not listed.
        type: bool
        default: false
      openstack_flavor_keep:
        description: The names or ids of flavors that V(absent) leaves alone.
        type: list
        elements: str
        default: []
