---
- name: Verify the pool
  hosts: localhost
  gather_facts: false
  vars_files: [vars/pools.yml]
  roles: [cnf.tuning.node_verify]
