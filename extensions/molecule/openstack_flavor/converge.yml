---
- name: Use the role twice
  hosts: localhost
  gather_facts: false
  vars_files: [vars/site.yml]
  tasks:
    - name: Make a list of our own
      ansible.builtin.include_role:
        name: cnf.tuning.openstack_flavor
      vars:
        openstack_flavor_flavors: "{{ own_flavors }}"

    - name: Make the site's flavors
      ansible.builtin.import_role:
        name: cnf.tuning.openstack_flavor
