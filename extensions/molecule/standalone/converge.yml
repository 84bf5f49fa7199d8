---
- name: Tune nodes that exist
  hosts: localhost
  gather_facts: false
  vars_files: [vars/main.yml]
  roles:
    - cnf.tuning.nodepool_tuning
    - cnf.tuning.node_verify
