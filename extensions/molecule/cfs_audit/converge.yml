---
- name: Audit the whole cluster
  hosts: localhost
  gather_facts: false
  vars:
    cnf_cluster: {name: demo}
  roles: [cnf.tuning.cfs_audit]
