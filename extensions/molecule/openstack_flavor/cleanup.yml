---
- name: Remove the flavors
  hosts: localhost
  gather_facts: false
  vars_files: [vars/site.yml]
  tasks:
    - name: Remove both lists
      ansible.builtin.import_role:
        name: cnf.tuning.openstack_flavor
      vars:
        openstack_flavor_flavors: "{{ own_flavors + [cnf_pools[0].flavor] }}"
        openstack_flavor_state: absent
