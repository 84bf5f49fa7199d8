---
- name: Overcommit the example's shop
  hosts: localhost
  gather_facts: false
  vars_files: [../../../docs/examples/overcommit.yml]
  roles:
    - cnf.tuning.resource_override
    - cnf.tuning.quota_policy
