---
argument_specs:
  main:
    short_description: Check workloads, apply them to their pools, and wait until they run
    description:
      - Runs M(cnf.tuning.workload) once for all workloads, and registers its result as C(workload_result).
    author: The cnf.tuning maintainers
    options:
      workload_cluster:
        description: The cluster's C(name), and optionally C(platform), C(namespace), C(kubeconfig) and C(context). The default is C(cnf_cluster).
        type: dict
      workload_entries:
        description: The workloads, as the module takes them. The default is C(cnf_workloads).
        type: list
        elements: raw
      workload_plans:
        description: The pools' plans. If there are none, M(cnf.tuning.pool_info) makes them from the next three variables.
        type: list
        elements: dict
        default: []
      workload_pools:
        description: The site's pools. The default is C(cnf_pools).
        type: list
        elements: dict
      workload_networks:
        description: The site's networks. The default is C(cnf_networks).
        type: list
        elements: dict
      workload_openstack:
        description: The cloud, to look up flavors that are given by name. The default is C(cnf_openstack).
        type: dict
      workload_projects:
        description: The site's projects, for check mode before they exist. The default is C(cnf_projects).
        type: list
        elements: dict
      workload_state:
        description: V(absent) removes what the role applied, and restores the namespaces' labels.
        type: str
        choices: [present, absent]
        default: present
      workload_allow_disruption:
        description: Whether running bare pods may be replaced. The default is C(cnf_allow_disruption), or false.
        type: bool
      workload_timeout:
        description: How many seconds each wait may take. The default is C(cnf_timeout), or 600.
        type: int
