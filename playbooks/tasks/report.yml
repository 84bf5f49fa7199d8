---
- name: Write the report
  ansible.builtin.include_role:
    name: cnf.tuning.report
  vars:
    report_plans: "{{ preflight_result.pools | default([]) }}"
    report_workloads: "{{ workload_result or {'workloads': preflight_result.workloads | default(none)} }}"
    report_nodes: "{{ node_verify_result }}"
    report_cfs: "{{ cfs_audit_result }}"
    report_failure: "{{ _cnf_failure }}"
