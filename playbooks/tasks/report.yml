---
- name: Write the report
  ansible.builtin.include_role:
    name: cnf.tuning.report
  vars:
    report_playbook: "{{ _cnf_purpose }}"
    report_plans: "{{ preflight_result.pools | default([]) }}"
    report_projects: "{{ preflight_result.role_variables.report_projects | default([]) }}"
    report_workloads: "{{ workload_result or {'workloads': none if _cnf_outdated else preflight_result.workloads | default(none)} }}"
    report_nodes: "{{ node_verify_result }}"
    report_cfs: "{{ cfs_audit_result }}"
    report_drift: "{{ preflight_result.differences | default(none) if _cnf_purpose == 'verify' else none }}"
    report_failure: "{{ _cnf_failure }}"
    # What the preflight saw of the workloads no longer holds once a stage under them has run.
    _cnf_outdated: "{{ _cnf_purpose == 'deploy' and 'workloads' in preflight_result.pending | default([]) }}"
