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
      ansible.builtin.import_role:
        name: cnf.tuning.plan
