---
argument_specs:
  main:
    short_description: Measure latency and packet forwarding on the nodes of tuned pools
    description:
      - Runs M(cnf.tuning.acceptance), and registers its result as C(acceptance_result). A pod may take C(cnf_timeout) to start.
    version_added: 1.1.0
    author: The cnf.tuning maintainers
    options:
      acceptance_tests:
        description: The list of tests. The default is C(cnf_acceptance).
        type: raw
      acceptance_baseline:
        description: The JSON report of an earlier run, from where ansible-playbook was started. The default is C(cnf_acceptance_baseline).
        type: str
      acceptance_cluster:
        description: The cluster's C(name), and optionally C(platform), C(namespace), C(kubeconfig) and C(context). The default is C(cnf_cluster).
        type: dict
      acceptance_openstack:
        description: The project's C(cloud), in which a flavor that is given by name is looked up. The default is C(cnf_openstack).
        type: dict
      acceptance_networks:
        description: The list of networks. The default is C(cnf_networks).
        type: raw
      acceptance_pools:
        description: The list of pools. The default is C(cnf_pools).
        type: raw
      acceptance_plans:
        description: The pools' plans, if they are known already. The pools, networks and cloud are then not read.
        type: list
        elements: dict
        default: []
      acceptance_fail:
        description: Whether the role fails if a result is V(failed) or V(unknown).
        type: bool
        default: true
