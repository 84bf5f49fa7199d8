---
- name: Make a tuned pool
  hosts: localhost
  gather_facts: false
  vars_files: [vars/pools.yml]
  roles: [cnf.tuning.nodepool_tuning]
