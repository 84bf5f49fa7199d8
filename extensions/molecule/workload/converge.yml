---
- name: Run a workload
  hosts: localhost
  gather_facts: false
  vars_files: [site.yml]
  roles:
    - cnf.tuning.workload
