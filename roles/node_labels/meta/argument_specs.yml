---
argument_specs:
  main:
    short_description: Label a pool's present and future nodes
    description:
      - Sets labels on the nodes of any pool and in the pool's spec, in one task and with no rollout.
    author: The cnf.tuning maintainers
    options:
      node_labels_cluster:
        description: The cluster's C(name), and optionally C(platform), C(namespace), C(kubeconfig) and C(context). The default is C(cnf_cluster).
        type: dict
      node_labels_pools:
        description: The names of the pools.
        type: list
        elements: str
        required: true
      node_labels_labels:
        description: The labels. The default labels the nodes as SR-IOV capable.
        type: dict
      node_labels_state:
        description: V(absent) removes the keys.
        type: str
        choices: [present, absent]
        default: present
