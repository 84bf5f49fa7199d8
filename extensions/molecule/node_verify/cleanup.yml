---
- name: Remove the pool
  hosts: localhost
  gather_facts: false
  vars_files: [vars/pools.yml]
  roles:
    - role: cnf.tuning.nodepool_tuning
      nodepool_tuning_state: absent
