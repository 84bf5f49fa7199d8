---
- name: Make a pool whose node has a VF
  hosts: localhost
  gather_facts: false
  vars_files: [vars/main.yml]
  roles:
    - cnf.tuning.openstack_flavor
    - cnf.tuning.openstack_network
    - cnf.tuning.nodepool_tuning
