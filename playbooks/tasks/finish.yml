---
- name: Close the run, and sum it up
  cnf.tuning._site_finish:
    purpose: "{{ _cnf_purpose }}"
    role_variables: "{{ lookup('cnf.tuning._role_variables', *_cnf_roles) }}"
    report: "{{ _cnf_report }}"
    checked: "{{ preflight_result }}"
    results:
      workloads: "{{ workload_result }}"
      sriov: "{{ sriov_operator_result }}"
      projects: "{{ quota_policy_result }}"
      resource_override: "{{ resource_override_result }}"
      pools: "{{ nodepool_tuning_result }}"
      networks: "{{ openstack_network_result }}"
      flavors: "{{ openstack_flavor_result }}"
    failure: "{{ _cnf_failure }}"
  vars:
    _cnf_show: [closing]
  register: _cnf_finish
  when: preflight_result is not skipped and preflight_result.closing is not defined # it closes a run with no work to do

- name: Keep the results
  ansible.builtin.set_fact:
    _cnf_failure: "{{ _cnf_finish.failure | default({}) }}"
    node_verify_result: "{{ _cnf_evidence.node_verify_result | default({}) }}"
    cfs_audit_result: "{{ _cnf_evidence.cfs_audit_result | default({}) }}"
    report_result: "{{ _cnf_evidence.report_result | default({}) }}"
  vars:
    _cnf_evidence: "{{ preflight_result.evidence | default(_cnf_finish.evidence) | default({}) }}"
