---
- name: Forget the results of an earlier play
  ansible.builtin.set_fact:
    _cnf_failure: {}
    preflight_result: {}
    workload_result: {}
    cfs_audit_result: {}
    node_verify_result: {}
    report_result: {}
