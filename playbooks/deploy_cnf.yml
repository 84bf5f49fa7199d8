---
- name: Deploy a site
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

    - name: Deploy
      block:
        - name: Check everything first
          ansible.builtin.include_role:
            name: cnf.tuning.preflight

        - name: Flavors
          ansible.builtin.include_role:
            name: cnf.tuning.openstack_flavor
          when: "'flavors' in preflight_result.pending"

        - name: Networks
          ansible.builtin.include_role:
            name: cnf.tuning.openstack_network
          when: "'networks' in preflight_result.pending"

        - name: Pools
          ansible.builtin.include_role:
            name: cnf.tuning.nodepool_tuning
          when: "'pools' in preflight_result.pending"

        - name: SR-IOV
          ansible.builtin.include_role:
            name: cnf.tuning.sriov_operator
          when: "'sriov' in preflight_result.pending"

        - name: Overcommit
          ansible.builtin.include_role:
            name: cnf.tuning.resource_override
          when: "'resource_override' in preflight_result.pending"

        - name: Quota tiers
          ansible.builtin.include_role:
            name: cnf.tuning.quota_policy
          when: "'projects' in preflight_result.pending"

        - name: Workloads
          ansible.builtin.include_role:
            name: cnf.tuning.workload
          vars:
            workload_plans: "{{ preflight_result.pools }}"
          when: "'workloads' in preflight_result.pending"

        - name: Audit the workloads' CPU limits
          ansible.builtin.include_role:
            name: cnf.tuning.cfs_audit
          vars:
            cfs_audit_namespaces: "{{ preflight_result.workloads | map(attribute='namespace') | unique }}"
            cfs_audit_fail: false
          when: not ansible_check_mode and preflight_result.workloads | length > 0

        - name: Verify the nodes
          ansible.builtin.include_role:
            name: cnf.tuning.node_verify
          vars:
            node_verify_plans: "{{ preflight_result.pools }}"
            node_verify_fail: false
          when: not ansible_check_mode and preflight_result.pools | length > 0
      rescue:
        - name: Keep the failure
          ansible.builtin.import_tasks: tasks/rescue.yml

    - name: Report
      ansible.builtin.import_tasks: tasks/report.yml
      vars:
        report_playbook: deploy
      when: not ansible_check_mode or _cnf_failure | length > 0

- name: Fail the clusters that did not pass
  ansible.builtin.import_playbook: plays/verdict.yml
