---
argument_specs:
  main:
    short_description: Manage tuned pools and wait for their nodes
    description:
      - Writes each pool with its profile, ports, labels and taints, and ends when the nodes show the tuning.
    author: The cnf.tuning maintainers
    options:
      nodepool_tuning_cluster:
        description: The cluster's C(name), and optionally C(platform), C(namespace), C(kubeconfig) and C(context). The default is C(cnf_cluster).
        type: dict
      nodepool_tuning_openstack:
        description: The project's C(cloud), and optionally C(admin_cloud). The default is C(cnf_openstack).
        type: dict
      nodepool_tuning_networks:
        description: The networks. The default is C(cnf_networks).
        type: list
        elements: dict
      nodepool_tuning_pools:
        description: The pools. The default is C(cnf_pools).
        type: list
        elements: dict
      nodepool_tuning_allow_disruption:
        description: Whether nodes may be replaced or rebooted. The default is C(cnf_allow_disruption).
        type: bool
      nodepool_tuning_state:
        description: V(absent) deletes the pools that the collection made, and releases adopted ones.
        type: str
        choices: [present, absent]
        default: present
      nodepool_tuning_timeout:
        description: Seconds to wait for all pools. The default is C(cnf_timeout), or 7200.
        type: int
