---
report_dir: "{{ cnf_report_dir | default('cnf-reports', true) }}"
report_prefix: "{{ '' if inventory_hostname == 'localhost' else inventory_hostname }}"
report_cluster: "{{ cnf_cluster | default({}, true) }}"
report_playbook: verify
report_plans: []
report_nodes: {}
report_cfs: {}
report_workloads: {}
report_drift: null
report_projects: "{{ cnf_projects | default([], true) }}"
report_failure: {}
report_rules: {}
report_acceptance: []
report_leftovers: null
report_hypervisors: null
report_left_out: []
