---
- name: Remove the shop and the override
  hosts: localhost
  gather_facts: false
  vars_files: [../../../docs/examples/overcommit.yml]
  roles:
    - role: cnf.tuning.quota_policy
      quota_policy_state: absent
    - role: cnf.tuning.resource_override
      resource_override_state: absent
