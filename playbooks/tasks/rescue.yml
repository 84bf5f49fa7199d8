---
- name: Keep the failure for the end of the run
  ansible.builtin.set_fact:
    _cnf_failure: "{{ {'task': ansible_failed_task.name, 'printed': true} | combine(_cnf_reason) }}"
  vars:
    _cnf_reason: >-
      {{ lookup('ansible.builtin.file', ansible_failed_result.reason_file) | from_json if ansible_failed_result.reason_file is defined
         else {'message': ansible_failed_result.msg | default('')} }}
