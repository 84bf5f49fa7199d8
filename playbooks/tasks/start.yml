---
- name: Forget the results of an earlier play
  ansible.builtin.set_fact:
    _cnf_purpose: "{{ _cnf_playbook }}"
    _cnf_failure: {}
    preflight_result: {}
    openstack_flavor_result: {}
    openstack_network_result: {}
    nodepool_tuning_result: {}
    sriov_operator_result: {}
    resource_override_result: {}
    quota_policy_result: {}
    workload_result: {}
    cfs_audit_result: {}
    node_verify_result: {}
    report_result: {}
