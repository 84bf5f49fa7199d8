---
argument_specs:
  main:
    short_description: Validate and describe a site offline
    description:
      - Prints each pool's CPU map and what is left for pods, and can write the manifests for GitOps.
    author: The cnf.tuning maintainers
    options:
      plan_cluster:
        description: The cluster that the manifests are for. The default is C(cnf_cluster).
        type: dict
        options:
          name:
            description: Its name. Required for manifests.
            type: str
          namespace:
            description: Its namespace, if that is not V(clusters).
            type: str
          platform:
            description: V(hosted), which is the default, or V(standalone).
            type: str
            choices: [hosted, standalone]
          kubeconfig:
            description: Not used offline.
            type: raw
          context:
            description: Not used offline.
            type: str
      plan_networks:
        description: The networks. The default is C(cnf_networks).
        type: list
        elements: dict
      plan_pools:
        description: The pools. The default is C(cnf_pools).
        type: list
        elements: dict
      plan_sriov:
        description: The settings of the SR-IOV operator. The default is C(cnf_sriov).
        type: dict
      plan_projects:
        description: The projects and their tiers. The default is C(cnf_projects).
        type: list
        elements: dict
      plan_resource_override:
        description: The overcommit ratios. The default is C(cnf_resource_override).
        type: dict
      plan_workloads:
        description: The workloads. The default is C(cnf_workloads).
        type: list
        elements: dict
      plan_rules:
        description: The design rules to follow, and their waivers. The default is C(cnf_rules).
        type: raw
      plan_release:
        description: The cluster's OpenShift version, in quotes. The default is C(cnf_release).
        type: str
      plan_worker_machine_set:
        description: A file with a standalone cluster's MachineSets, to model ours on. The default is C(cnf_worker_machine_set).
        type: str
      plan_manifest_dir:
        description: A folder for the manifests; empty for none. The default is C(cnf_manifest_dir).
        type: str
