---
- name: Remove the networks
  hosts: localhost
  gather_facts: false
  vars_files: [vars/site.yml]
  tasks:
    - name: Remove both lists
      ansible.builtin.import_role:
        name: cnf.tuning.openstack_network
      vars:
        openstack_network_networks: "{{ own_networks + cnf_networks }}"
        openstack_network_state: absent
