---
- name: Make a pool with one reserved CPU
  hosts: localhost
  gather_facts: false
  vars_files: [vars/main.yml]
  roles:
    - cnf.tuning.nodepool_tuning
