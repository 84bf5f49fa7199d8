---
- name: Run a workload
  hosts: localhost
  gather_facts: false
  vars_files: [vars.yml]
  roles:
    - cnf.tuning.workload
