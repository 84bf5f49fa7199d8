---
- name: Make a tuned pool
  hosts: localhost
  gather_facts: false
  vars_files: [vars/main.yml]
  vars:
    cnf_openstack: {cloud: tenant, admin_cloud: admin}
  roles:
    - cnf.tuning.openstack_flavor
    - cnf.tuning.nodepool_tuning
