---
- name: Refuse a misspelt variable
  ansible.builtin.fail:
    msg: "{{ query('cnf.tuning._misspelt', 'cfs_audit') | join(' ') }}"
  when: query('cnf.tuning._misspelt', 'cfs_audit') | length > 0

- name: Audit the CPU limits
  ansible.builtin.include_tasks: "{{ cfs_audit_source }}.yml"

- name: Keep the result
  ansible.builtin.set_fact:
    cfs_audit_result: "{{ _cfs_audit_empty | combine(_cfs_audit_run, {'failed': not _cfs_audit_run.passed | default(false)}) }}"
  vars:
    _cfs_audit_empty: {passed: false, containers: [], findings: [], unreachable_nodes: [], table: ["{{ _cfs_audit_run.msg | default('') }}"]}

- name: Show the findings
  ansible.builtin.debug:
    msg: "{{ cfs_audit_result.table }}"

- name: Fail on the findings
  ansible.builtin.fail:
    msg: "{{ cfs_audit_result.msg }}"
  when: cfs_audit_fail | bool and cfs_audit_result is failed
