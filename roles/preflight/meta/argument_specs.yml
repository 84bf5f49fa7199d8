---
argument_specs:
  main:
    short_description: Check a whole site before the first write
    description:
      - Validates the site, makes a dry run of every stage against the cloud and the clusters, and prints what would happen to each pool.
    author: The cnf.tuning maintainers
    options:
      preflight_cluster:
        description: The cluster's C(name), and optionally C(platform), C(namespace), C(kubeconfig) and C(context). The default is C(cnf_cluster).
        type: dict
      preflight_openstack:
        description: The project's C(cloud), and optionally C(admin_cloud). The default is C(cnf_openstack).
        type: dict
      preflight_networks:
        description: The networks. The default is C(cnf_networks).
        type: list
        elements: dict
      preflight_pools:
        description: The pools. The default is C(cnf_pools).
        type: list
        elements: dict
      preflight_sriov:
        description: The settings of the SR-IOV operator. The default is C(cnf_sriov).
        type: dict
      preflight_projects:
        description: The projects and their tiers. The default is C(cnf_projects).
        type: list
        elements: dict
      preflight_resource_override:
        description: The overcommit ratios. The default is C(cnf_resource_override).
        type: dict
      preflight_workloads:
        description: The workloads. The default is C(cnf_workloads).
        type: list
        elements: dict
      preflight_allow_disruption:
        description: Whether nodes may be replaced or rebooted. The default is C(cnf_allow_disruption).
        type: bool
      preflight_purpose:
        description: The playbook of which to make a dry run. With V(verify), differences are returned as drift and fail nothing.
        type: str
        choices: [deploy, verify, teardown]
        default: deploy
