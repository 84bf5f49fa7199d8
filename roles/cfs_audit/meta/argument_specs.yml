---
argument_specs:
  main:
    short_description: Check that CPU limits are enforced and that pinned containers have no quota
    description:
      - Runs M(cnf.tuning.cfs_quota_check), prints its findings, and leaves its result in C(cfs_audit_result).
    author: The cnf.tuning maintainers
    options:
      cfs_audit_cluster:
        description: The cluster's C(name), and optionally C(platform), C(namespace), C(kubeconfig) and C(context). The default is C(cnf_cluster).
        type: dict
      cfs_audit_pools:
        description: Through the API, the names of the pools to audit. V([]) is the whole cluster. The default is the names in C(cnf_pools).
        type: list
        elements: str
      cfs_audit_node_selector:
        description: Through the API, only nodes with these labels. A mapping, or a selector's text.
        type: raw
        default: ""
      cfs_audit_namespaces:
        description: Only pods in these namespaces. V([]) is all of them.
        type: list
        elements: str
        default: []
      cfs_audit_source:
        description: V(api) reads the nodes through the API server. V(ssh) reads the play's hosts, and needs C(become).
        type: str
        choices: [api, ssh]
        default: api
      cfs_audit_node_name:
        description: Over SSH, the host's name or address as a Node. The default is C(inventory_hostname).
        type: str
      cfs_audit_sample_seconds:
        description: Also measures real usage over this time.
        type: float
        default: 0
      cfs_audit_fail_on:
        description: The verdicts that fail the audit.
        type: list
        elements: str
        choices: [unenforced, too_tight, pinned_with_quota, unknown]
        default: [unenforced, too_tight]
      cfs_audit_fail:
        description: Whether a failed audit fails the host. Otherwise, test C(cfs_audit_result is failed).
        type: bool
        default: true
