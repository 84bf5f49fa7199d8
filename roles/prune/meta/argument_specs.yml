---
argument_specs:
  main:
    short_description: Remove what a site no longer has
    description:
      - Runs M(cnf.tuning.site_prune) on C(cnf_networks), C(cnf_pools), C(cnf_projects) and C(cnf_workloads), and registers its result
        as C(prune_result). One of them that is not defined prunes nothing of its kinds. Each wait may take C(cnf_timeout).
    version_added: 1.1.0
    author: The cnf.tuning maintainers
    options:
      prune_cluster:
        description: The cluster's C(name), and optionally C(platform), C(namespace), C(kubeconfig) and C(context). The default is C(cnf_cluster).
        type: dict
      prune_openstack:
        description: The project's C(cloud), and optionally C(admin_cloud). The default is C(cnf_openstack).
        type: dict
      prune_allow_disruption:
        description: Whether what is in service may be removed. The default is C(cnf_allow_disruption).
        type: bool
