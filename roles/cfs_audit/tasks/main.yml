---
- name: Read the host's pods
  cnf.tuning.node_info:
    hosted_cluster: "{{ cfs_audit_cluster or omit }}"
    name: "{{ cfs_audit_node_name }}"
    namespaces: "{{ cfs_audit_namespaces }}"
  delegate_to: localhost
  become: false
  when: cfs_audit_source == 'ssh'
  register: _cfs_audit_known

- name: Audit the CPU limits
  cnf.tuning.cfs_quota_check:
    hosted_cluster: "{{ cfs_audit_source == 'api' and cfs_audit_cluster or omit }}"
    pools: "{{ cfs_audit_source == 'api' and cfs_audit_pools or omit }}"
    node_selector: "{{ cfs_audit_source == 'api' and cfs_audit_node_selector or omit }}"
    pods: "{{ _cfs_audit_known.pods | default(omit) }}"
    kubelet_version: "{{ _cfs_audit_known.kubelet_version | default(omit) }}"
    namespaces: "{{ cfs_audit_namespaces }}"
    sample_seconds: "{{ cfs_audit_sample_seconds }}"
    fail_on: "{{ cfs_audit_fail_on }}"
  register: _cfs_audit_run
  failed_when: false # Ansible would print every container in place of the table

- name: Keep the result
  ansible.builtin.set_fact:
    cfs_audit_result: "{{ _cfs_audit_empty | combine(_cfs_audit_run, {'passed': _cfs_audit_passed, 'failed': not _cfs_audit_passed}) }}"
  vars:
    _cfs_audit_empty: {containers: [], findings: [], unreachable_nodes: [], table: ["{{ _cfs_audit_run.msg | default('') }}"]}
    # Over SSH each host is a scan of its own. One with nothing to judge passes if another had something.
    _cfs_audit_passed: >-
      {{ _cfs_audit_run.passed | default(false)
         or (cfs_audit_source == 'ssh' and _cfs_audit_run.containers | default(none) == []
             and ansible_play_hosts | map('extract', hostvars) | map(attribute='_cfs_audit_run.containers', default=[]) | select | list != []) }}

- name: Show the findings
  ansible.builtin.debug:
    msg: "{{ cfs_audit_result.table }}"

- name: Fail on the findings
  ansible.builtin.fail:
    msg: "{{ cfs_audit_result.msg }}"
  when: cfs_audit_fail | bool and cfs_audit_result is failed
