---
- name: Import a site, changing nothing in its cluster or its cloud
  hosts: "{{ cnf_hosts | default('localhost' if cnf_cluster is defined or not groups.all else 'all') }}"
  serial: "{{ cnf_serial | default('100%') }}"
  connection: local
  gather_facts: false
  vars_files:
    - vars/controller.yml
  environment:
    CNF_TUNING_START_DIR: "{{ '.' | realpath }}"
  tasks:
    - name: Import
      ansible.builtin.import_role:
        name: cnf.tuning.site_import
        rolespec_validate: false
