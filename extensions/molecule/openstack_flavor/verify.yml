---
- name: Read Nova as the cluster's project
  hosts: localhost
  gather_facts: false
  tasks:
    - name: List the flavors
      openstack.cloud.compute_flavor_info:
        cloud: tenant
      register: nova

    - name: Compare them with the input
      ansible.builtin.assert:
        that:
          - site.vcpus == 8 and site.ram == 16384 and not site.is_public
          - site.extra_specs['hw:cpu_policy'] == 'dedicated'
          - site.extra_specs['hw:cpu_threads'] == '2'
          - site.extra_specs['hw:mem_page_size'] == '1GB'
          - own.vcpus == 4 and own.extra_specs['hw:mem_page_size'] == '2MB'
      vars:
        site: "{{ nova.flavors | selectattr('name', '==', 'molecule.site') | first }}"
        own: "{{ nova.flavors | selectattr('name', '==', 'molecule.own') | first }}"
