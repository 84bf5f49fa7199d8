---
- name: Refuse a misspelt variable
  ansible.builtin.fail:
    msg: "{{ query('cnf.tuning._misspelt', 'sriov_operator') | join(' ') }}"
  when: query('cnf.tuning._misspelt', 'sriov_operator') | length > 0

- name: Converge, and diagnose a failure
  block:
    - name: Converge
      ansible.builtin.import_tasks: converge.yml
  always: # unlike a rescue, this leaves ansible_failed_task and ansible_failed_result as they are
    - name: Diagnose a failure that is not one of the input
      ansible.builtin.include_tasks: diagnose.yml
      when: sriov_operator_result is failed and sriov_operator_result.changes is defined and sriov_operator_result.problems is not defined
