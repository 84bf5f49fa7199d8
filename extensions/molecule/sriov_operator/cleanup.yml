---
- name: Remove it all
  hosts: localhost
  gather_facts: false
  vars_files: [vars/main.yml]
  roles:
    - {role: cnf.tuning.sriov_operator, vars: {sriov_operator_state: absent}}
    - {role: cnf.tuning.nodepool_tuning, vars: {nodepool_tuning_state: absent}}
    - {role: cnf.tuning.openstack_network, vars: {openstack_network_state: absent}}
    - {role: cnf.tuning.openstack_flavor, vars: {openstack_flavor_state: absent}}
