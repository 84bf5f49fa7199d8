---
- name: Remove the pool
  hosts: localhost
  gather_facts: false
  vars_files: [site.yml]
  roles:
    - {role: cnf.tuning.nodepool_tuning, vars: {nodepool_tuning_state: absent}}
