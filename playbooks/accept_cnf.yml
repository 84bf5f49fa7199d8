---
- name: Measure a site's nodes
  hosts: "{{ cnf_hosts | default('localhost' if cnf_cluster is defined or not groups.all else 'all') }}"
  serial: "{{ cnf_serial | default('100%') }}"
  # Clusters do not wait for each other. That strategy names a task only at its end, so a single cluster does without.
  strategy: "ansible.builtin.{{ 'host_pinned' if groups.all | length > 1 else 'linear' }}"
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
        acceptance_result: {}
        report_result: {}

    - name: Measure
      block:
        - name: Run the tests
          ansible.builtin.import_role:
            name: cnf.tuning.acceptance
            rolespec_validate: false
          vars:
            acceptance_fail: false # the verdict comes after the report
      rescue:
        - name: Keep the failure
          ansible.builtin.import_tasks: tasks/rescue.yml

    - name: Report
      ansible.builtin.import_role:
        name: cnf.tuning.report
        rolespec_validate: false
      vars:
        report_playbook: accept
        report_acceptance: "{{ acceptance_result.tests | default([]) }}"
        report_failure: "{{ _cnf_failure }}"
        report_projects: []

- name: Fail the clusters that did not pass
  ansible.builtin.import_playbook: plays/verdict.yml
