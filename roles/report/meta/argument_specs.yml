---
argument_specs:
  main:
    short_description: Write a run's evidence as JSON, JUnit XML and HTML
    description:
      - Runs M(cnf.tuning.site_report), prints its summary, and registers its result as C(report_result).
      - Any result may be empty, skipped or failed.
    author: The cnf.tuning maintainers
    options:
      report_dir:
        description: The folder, from where ansible-playbook was started. The default is C(cnf_report_dir), or V(cnf-reports).
        type: str
      report_prefix:
        description: Comes before the cluster's namespace and name in the files' names. The default is the inventory's host, unless that is localhost.
        type: str
      report_cluster:
        description: The cluster's C(name), and optionally C(platform), C(namespace), C(kubeconfig) and C(context). The default is C(cnf_cluster).
        type: raw
      report_playbook:
        description: The kind of run.
        type: str
        choices: [deploy, verify, accept]
        default: verify
      report_plans:
        description: The list of the pools' plans.
        type: raw
        default: []
      report_nodes:
        description: The result of M(cnf.tuning.node_verify).
        type: raw
        default: {}
      report_cfs:
        description: The result of M(cnf.tuning.cfs_quota_check).
        type: raw
        default: {}
      report_workloads:
        description: The result of M(cnf.tuning.workload), or its list of workloads.
        type: raw
        default: {}
      report_drift:
        description: A list with a line for each difference from the site. Leave it out if the run did not look.
        type: raw
      report_projects:
        description: The projects whose quota use is read. The default is C(cnf_projects).
        type: raw
      report_failure:
        description: The C(task) and C(message) of what ended the run, if anything did.
        type: raw
        default: {}
      report_rules:
        description: The results of the design rules, which M(cnf.tuning.site_check) and M(cnf.tuning.site_plan) return as C(rules).
        type: raw
        default: {}
      report_acceptance:
        description: The C(tests) that M(cnf.tuning.acceptance) returns, for a run of the kind V(accept).
        type: raw
        default: []
      report_leftovers:
        description: A list of what earlier runs made and the site no longer has. Leave it out if the run did not look.
        type: raw
      report_hypervisors:
        description: A mapping from each node's name to an id of its hypervisor, as M(cnf.tuning.site_check) returns it.
        type: raw
      report_left_out:
        description: A list of the parts of the site that this run was told to leave out, such as V(workloads) or V(pool edge).
        type: raw
        default: []
