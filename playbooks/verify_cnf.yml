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
      vars:
        _cnf_playbook: verify

    - name: Verify
      block:
        - name: Look for drift
          ansible.builtin.import_tasks: tasks/preflight.yml

        - name: Verify the nodes
          ansible.builtin.include_role:
            name: cnf.tuning.node_verify
          vars:
            node_verify_plans: "{{ preflight_result.role_variables.node_verify_plans }}"
            node_verify_fail: false
          when: preflight_result.pools | length > 0

        - name: Audit the pools' CPU limits
          ansible.builtin.include_role:
            name: cnf.tuning.cfs_audit
          vars:
            cfs_audit_pools: "{{ preflight_result.role_variables.cfs_audit_pools }}"
            cfs_audit_namespaces: "{{ preflight_result.role_variables.cfs_audit_namespaces }}"
            cfs_audit_fail: false
          when: node_verify_result.nodes | default([]) | length > 0
      rescue:
        - name: Keep the failure
          ansible.builtin.import_tasks: tasks/rescue.yml

    - name: Report
      ansible.builtin.import_tasks: tasks/report.yml

- name: Fail the clusters that did not pass
  ansible.builtin.import_playbook: plays/verdict.yml
