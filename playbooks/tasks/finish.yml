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
    node_verify_result: "{{ lookup('ansible.builtin.file', _cnf_files.node_verify_result) | from_json if _cnf_files else {} }}"
    cfs_audit_result: "{{ lookup('ansible.builtin.file', _cnf_files.cfs_audit_result) | from_json if _cnf_files else {} }}"
    report_result: "{{ lookup('ansible.builtin.file', _cnf_files.report_result) | from_json if _cnf_files else {} }}"
  vars:
    _cnf_files: "{{ preflight_result.evidence_files | default(_cnf_finish.evidence_files) | default({}) }}"
  no_log: true # they are long, and the report has them
