---
- name: Keep the failure for the end of the run
  ansible.builtin.set_fact:
    _cnf_failure:
      task: "{{ ansible_failed_task.name }}"
      message: "{{ ansible_failed_result.msg | default('') }}"
