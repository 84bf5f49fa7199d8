---
- name: Fence in the example's tenants
  hosts: localhost
  gather_facts: false
  vars_files: [../../../docs/examples/projects.yml]
  roles:
    - role: cnf.tuning.quota_policy
      quota_policy_prove: true
