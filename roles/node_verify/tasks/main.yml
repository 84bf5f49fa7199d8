---
- name: Refuse a misspelt variable
  ansible.builtin.fail:
    msg: "{{ query('cnf.tuning._misspelt', 'node_verify') | join(' ') }}"
  when: query('cnf.tuning._misspelt', 'node_verify') | length > 0

- name: Verify the nodes
  ansible.builtin.include_tasks: "{{ node_verify_source }}.yml"

- name: Keep the result
  ansible.builtin.set_fact:
    node_verify_result: "{{ _node_verify_empty | combine(_node_verify_run, {'failed': not _node_verify_run.passed | default(false)}) }}"
  vars:
    _node_verify_empty: {passed: false, nodes: [], findings: [], table: ["{{ _node_verify_run.msg | default('') }}"]}

- name: Show the findings
  ansible.builtin.debug:
    msg: "{{ node_verify_result.table }}"

- name: Fail on the findings
  ansible.builtin.fail:
    msg: "{{ node_verify_result.msg }}"
  when: node_verify_fail | bool and node_verify_result is failed
