---
argument_specs:
  main:
    short_description: Overcommit a cluster with the ClusterResourceOverride operator
    description:
      - Runs M(cnf.tuning.cluster_resource_override), and registers its result as C(resource_override_result).
    author: The cnf.tuning maintainers
    options:
      resource_override_cluster:
        description: The cluster's C(name), and optionally C(platform), C(namespace), C(kubeconfig) and C(context). The default is C(cnf_cluster).
        type: dict
      resource_override_settings:
        description: The module's options. The default is C(cnf_resource_override). If it is empty, nothing is installed.
        type: dict
        options:
          memory_request_to_limit_percent:
            description: The memory request as a share of the limit.
            type: int
          limit_cpu_to_memory_percent:
            description: The CPU limit, where 100 gives one CPU for each 1Gi of the memory limit.
            type: int
          cpu_request_to_limit_percent:
            description: The CPU request as a share of the limit.
            type: int
          cpu_request_to_request_percent:
            description: The CPU request as a share of the original request.
            type: int
          opt_in:
            description: Namespaces to opt in, besides the projects.
            type: list
            elements: str
          opt_out:
            description: Namespaces to opt out.
            type: list
            elements: str
          adopt:
            description: Allows a change to somebody else's override.
            type: bool
          replicas:
            description: How many webhook pods run.
            type: int
          node_selector:
            description: Where the operator and the webhook run.
            type: dict
          tolerations:
            description: Their tolerations.
            type: list
            elements: dict
          namespace:
            description: The operator's namespace.
            type: str
          catalog:
            description: The CatalogSource.
            type: str
          catalog_namespace:
            description: Its namespace.
            type: str
          catalog_image:
            description: An index image to make a CatalogSource from.
            type: str
          channel:
            description: The Subscription's channel.
            type: str
          starting_csv:
            description: The version to install and stay at.
            type: str
          approval:
            description: How upgrades are approved.
            type: str
      resource_override_projects:
        description: The projects, of which those with C(overcommit) are opted in or out. The default is C(cnf_projects).
        type: list
        elements: dict
      resource_override_state:
        description: V(absent) takes back the opt-ins, and removes the override and the operator unless others use them.
        type: str
        choices: [present, absent]
        default: present
      resource_override_timeout:
        description: How many seconds each wait may take. The default is C(cnf_timeout), or 900.
        type: int
