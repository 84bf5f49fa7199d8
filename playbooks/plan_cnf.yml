---
- name: Plan a site offline
  hosts: "{{ cnf_hosts | default('localhost' if cnf_cluster is defined or not groups.all else 'all') }}"
  connection: local
  gather_facts: false
  vars_files:
    - vars/controller.yml
  tasks:
    - name: Plan
      ansible.builtin.include_role:
        name: cnf.tuning.plan
