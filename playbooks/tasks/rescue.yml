---
- name: Keep the failure for the end of the run
  ansible.builtin.set_fact:
    _cnf_failure:
      task: "{{ ansible_failed_task.name }}"
      message: "{{ preflight_result.msg | default(ansible_failed_result.msg) | default('') }}"
      printed: "{{ preflight_result.msg is defined }}"
