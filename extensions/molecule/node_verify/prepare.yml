---
- name: Make a tuned pool
  hosts: localhost
  gather_facts: false
  vars_files: [site.yml]
  roles: [cnf.tuning.nodepool_tuning]
