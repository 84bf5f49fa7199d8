---
- name: Offer the VF to pods
  hosts: localhost
  gather_facts: false
  vars_files: [vars/main.yml]
  tasks:
    - name: Use the role
      ansible.builtin.import_role:
        name: cnf.tuning.sriov_operator
