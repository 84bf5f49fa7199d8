---
- name: Plan a site offline
  hosts: "{{ cnf_hosts | default('localhost' if cnf_cluster is defined or not groups.all else 'all') }}"
  connection: local
  gather_facts: false
  vars_files:
    - vars/controller.yml
  environment:
    CNF_TUNING_START_DIR: "{{ '.' | realpath }}"
  tasks:
    - name: Plan
      ansible.builtin.include_role:
        name: cnf.tuning.plan
      vars:
        _cnf_print_errors: true

    - name: Fail on the errors
      ansible.builtin.fail:
        msg: The site was refused for the reasons above.
      when: plan_result.summary is not defined
