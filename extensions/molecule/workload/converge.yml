---
- name: Run a workload
  hosts: localhost
  gather_facts: false
  vars_files: [vars/main.yml]
  roles:
    - cnf.tuning.workload
