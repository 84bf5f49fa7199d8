---
- name: Verify a site, changing nothing
  hosts: "{{ cnf_hosts | default('localhost' if cnf_cluster is defined or not groups.all else 'all') }}"
  serial: "{{ cnf_serial | default('100%') }}"
  strategy: ansible.builtin.host_pinned
  connection: local
  gather_facts: false
  vars_files:
    - vars/controller.yml
    - vars/site.yml
  environment:
    CNF_TUNING_START_DIR: "{{ '.' | realpath }}"
  tasks:
    - name: Start with no results
      ansible.builtin.import_tasks: tasks/start.yml
      vars:
        _cnf_playbook: verify

    - name: Verify
      tags: [always] # the preflight decides what the other tags leave to do
      block:
        - name: Look for drift
          ansible.builtin.import_tasks: tasks/preflight.yml
      rescue:
        - name: Keep the failure
          ansible.builtin.import_tasks: tasks/rescue.yml

    - name: Verify and report
      ansible.builtin.import_tasks: tasks/report.yml
      tags: [always]

- name: Fail the clusters that did not pass
  ansible.builtin.import_playbook: plays/verdict.yml
