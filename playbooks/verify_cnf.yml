---
- name: Verify a site, changing nothing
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
    - name: Start with no results
      ansible.builtin.import_tasks: tasks/start.yml

    - name: Verify
      block:
        - name: Look for drift
          ansible.builtin.include_role:
            name: cnf.tuning.preflight
          vars:
            preflight_purpose: verify

        - name: Verify the nodes
          ansible.builtin.include_role:
            name: cnf.tuning.node_verify
          vars:
            node_verify_plans: "{{ preflight_result.pools }}"
            node_verify_fail: false
          when: preflight_result.pools | length > 0

        - name: Audit the pools' CPU limits
          ansible.builtin.include_role:
            name: cnf.tuning.cfs_audit
          vars:
            cfs_audit_fail: false
          when: node_verify_result.nodes | default([]) | length > 0
      rescue:
        - name: Keep the failure
          ansible.builtin.import_tasks: tasks/rescue.yml

    - name: Report
      ansible.builtin.import_tasks: tasks/report.yml
      vars:
        report_playbook: verify
        report_drift: "{{ preflight_result.drift if preflight_result.drift is defined and preflight_result is succeeded else none }}"

- name: Fail the clusters that did not pass
  ansible.builtin.import_playbook: plays/verdict.yml
