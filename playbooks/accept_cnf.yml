---
- name: Measure a site's nodes
  hosts: "{{ cnf_hosts | default('localhost' if cnf_cluster is defined or not groups.all else 'all') }}"
  serial: "{{ cnf_serial | default('100%') }}"
  strategy: ansible.builtin.host_pinned
  connection: local
  gather_facts: false
  vars_files:
    - vars/controller.yml
  environment:
    CNF_TUNING_START_DIR: "{{ '.' | realpath }}"
  tasks:
    - name: Forget the results of an earlier play
      ansible.builtin.set_fact:
        _cnf_purpose: accept
        _cnf_failure: {}
        preflight_result: {}
        acceptance_result: {}
        report_result: {}

    - name: Measure
      block:
        - name: Run the tests
          ansible.builtin.include_role:
            name: cnf.tuning.acceptance
          vars:
            acceptance_fail: false # the verdict comes after the report
      rescue:
        - name: Keep the failure
          ansible.builtin.import_tasks: tasks/rescue.yml

    - name: Report
      ansible.builtin.include_role:
        name: cnf.tuning.report
      vars:
        report_playbook: accept
        report_acceptance: "{{ acceptance_result.tests | default([]) }}"
        report_failure: "{{ _cnf_failure }}"
        report_projects: []

- name: Fail the clusters that did not pass
  ansible.builtin.import_playbook: plays/verdict.yml
