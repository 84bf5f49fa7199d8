---
- name: Give the nodes back
  hosts: localhost
  gather_facts: false
  vars_files: [vars/main.yml]
  roles:
    - {role: cnf.tuning.nodepool_tuning, vars: {nodepool_tuning_state: absent}}
