---
- name: Verify the nodes, audit the CPU limits and write the report
  cnf.tuning._site_finish:
    purpose: "{{ _cnf_purpose }}"
    role_variables: "{{ lookup('cnf.tuning._role_variables', *_cnf_roles) }}"
    report: "{{ _cnf_report }}"
    checked: "{{ preflight_result }}"
    results: {pools: "{{ nodepool_tuning_result }}", workloads: "{{ workload_result }}"}
    failure: "{{ _cnf_failure }}"
  register: _cnf_finish
  when: preflight_result.evidence is not defined # the preflight does it if no role has to run

- name: Keep the results
  ansible.builtin.set_fact:
    node_verify_result: "{{ _cnf_evidence.node_verify_result }}"
    cfs_audit_result: "{{ _cnf_evidence.cfs_audit_result }}"
    report_result: "{{ _cnf_evidence.report_result }}"
  vars:
    _cnf_evidence: "{{ preflight_result.evidence | default(_cnf_finish.evidence) }}"

- name: Show the findings
  ansible.builtin.debug:
    msg: "{{ cfs_audit_result.table | default([]) + node_verify_result.table | default([]) }}"
  when: cfs_audit_result | length > 0 or node_verify_result | length > 0

- name: Summary
  ansible.builtin.debug:
    msg: "{{ report_result.summary }}"
