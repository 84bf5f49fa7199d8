---
argument_specs:
  main:
    short_description: Put projects into quota tiers
    description:
      - Runs M(cnf.tuning.quota_policy) once for all projects, and registers its result as C(quota_policy_result).
    author: The cnf.tuning maintainers
    options:
      quota_policy_cluster:
        description: The cluster's C(name), and optionally C(platform), C(namespace), C(kubeconfig) and C(context). The default is C(cnf_cluster).
        type: dict
      quota_policy_projects:
        description: The projects, as the module takes them. The default is C(cnf_projects).
        type: list
        elements: dict
      quota_policy_prove:
        description: Whether to try each tier with dry-run pods. The table is in C(quota_policy_result.proof).
        type: bool
        default: false
      quota_policy_state:
        description: V(absent) removes the policies, and the namespaces that the role created and that hold nothing else.
        type: str
        choices: [present, absent]
        default: present
      quota_policy_timeout:
        description: How many seconds each wait may take. The default is C(cnf_timeout), or 300.
        type: int
