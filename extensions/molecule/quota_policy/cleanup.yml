---
- name: Remove the tenants
  hosts: localhost
  gather_facts: false
  vars_files: [../../../docs/examples/projects.yml]
  roles:
    - role: cnf.tuning.quota_policy
      quota_policy_state: absent
  post_tasks:
    - name: No namespace was kept
      ansible.builtin.assert:
        that: quota_policy_result.kept == []
