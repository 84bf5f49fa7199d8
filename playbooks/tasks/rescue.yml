---
- name: Keep the failure for the end of the run
  ansible.builtin.set_fact:
    _cnf_failure:
      task: "{{ ansible_failed_task.name }}"
      message: >-
        {{ lookup('ansible.builtin.file', ansible_failed_result.reason_file) | from_json if ansible_failed_result.reason_file is defined
           else ansible_failed_result.msg | default('') }}
      printed: true
