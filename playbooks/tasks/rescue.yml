---
# Our modules' action has printed the reason, and has given Ansible a short result with a file that holds the whole.
- name: Keep the failure for the end of the run
  ansible.builtin.set_fact:
    _cnf_failed_result: "{{ _cnf_kept.result }}"
    "{{ _cnf_kept.role }}_result": "{{ _cnf_kept.result }}" # noqa: var-naming[no-jinja]
    _cnf_failure:
      task: "{{ ansible_failed_task.name }}"
      message: "{{ _cnf_kept.result.msg | default('') }}"
      printed: true
  vars:
    _cnf_kept: >-
      {{ lookup('ansible.builtin.file', ansible_failed_result.reason_file) | from_json
         if ansible_failed_result.reason_file is defined else {'role': '_cnf_failed', 'result': ansible_failed_result} }}
