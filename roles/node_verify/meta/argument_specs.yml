---
argument_specs:
  main:
    short_description: Check that nodes run with their planned tuning
    description:
      - Runs M(cnf.tuning.node_verify), prints its findings, and leaves its result in C(node_verify_result).
    author: The cnf.tuning maintainers
    options:
      node_verify_cluster:
        description: The cluster's C(name), and optionally C(platform), C(namespace), C(kubeconfig) and C(context). The default is C(cnf_cluster).
        type: dict
      node_verify_openstack:
        description: The project's C(cloud), to look up flavors that are given by name. The default is C(cnf_openstack).
        type: dict
      node_verify_networks:
        description: The networks. The default is C(cnf_networks).
        type: list
        elements: dict
      node_verify_pools:
        description: The pools. The default is C(cnf_pools).
        type: list
        elements: dict
      node_verify_plans:
        description: The pools' plans from M(cnf.tuning.pool_info), in place of O(node_verify_pools).
        type: list
        elements: dict
        default: []
      node_verify_expected:
        description: Expectations for every node, in place of pools and plans. Over SSH they need no access to the API.
        type: dict
        default: {}
        options:
          profile:
            description: A PerformanceProfile manifest.
            type: dict
          kernel_args:
            description: The arguments to find on the command line.
            type: list
            elements: str
          kubelet:
            description: The KubeletConfiguration fields to find.
            type: dict
          topology:
            description: The topology to find.
            type: dict
      node_verify_source:
        description: V(api) reads the nodes through the API server. V(ssh) reads the play's hosts, and needs C(become).
        type: str
        choices: [api, ssh]
        default: api
      node_verify_node_selector:
        description: Through the API, only nodes with these labels. A mapping, or a selector's text.
        type: raw
        default: ""
      node_verify_node_name:
        description: Over SSH, the host's name or address as a Node. The default is C(inventory_hostname).
        type: str
      node_verify_ignore_irqs:
        description: More interrupts that cannot be moved, by number or by a glob over their names.
        type: list
        elements: str
        default: []
      node_verify_fail:
        description: Whether a failed verification fails the host. Otherwise, test C(node_verify_result is failed).
        type: bool
        default: true
