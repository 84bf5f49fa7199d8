---
- name: Read Neutron as the cluster's project
  hosts: localhost
  gather_facts: false
  tasks:
    - name: List the networks
      openstack.cloud.networks_info:
        cloud: tenant
      register: neutron

    - name: Compare them with the input
      ansible.builtin.assert:
        that:
          - site.subnet_ids | length == 1 and not site.is_port_security_enabled
          - own.subnet_ids | length == 1 and own.mtu == 8000
      vars:
        site: "{{ neutron.networks | selectattr('name', '==', 'molecule-site') | first }}"
        own: "{{ neutron.networks | selectattr('name', '==', 'molecule-own') | first }}"
