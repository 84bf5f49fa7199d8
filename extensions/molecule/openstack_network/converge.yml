---
- name: Use the role twice
  hosts: localhost
  gather_facts: false
  vars_files: [vars/site.yml]
  tasks:
    - name: Make a list of our own
      ansible.builtin.include_role:
        name: cnf.tuning.openstack_network
      vars:
        openstack_network_networks: "{{ own_networks }}"

    - name: Make the site's networks
      ansible.builtin.import_role:
        name: cnf.tuning.openstack_network
