---
- name: Make a pool with one reserved CPU
  hosts: localhost
  gather_facts: false
  vars_files: [site.yml]
  roles:
    - cnf.tuning.nodepool_tuning
