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
      vars:
        _cnf_playbook: deploy

    - name: Deploy
      block:
        - name: Check everything first
          ansible.builtin.import_tasks: tasks/preflight.yml

        - name: Flavors
          ansible.builtin.include_role:
            name: cnf.tuning.openstack_flavor
          when: not ansible_check_mode and 'flavors' in preflight_result.pending

        - name: Networks
          ansible.builtin.include_role:
            name: cnf.tuning.openstack_network
          when: not ansible_check_mode and 'networks' in preflight_result.pending

        - name: Pools
          ansible.builtin.include_role:
            name: cnf.tuning.nodepool_tuning
          when: not ansible_check_mode and 'pools' in preflight_result.pending

        - name: SR-IOV
          ansible.builtin.include_role:
            name: cnf.tuning.sriov_operator
          when: not ansible_check_mode and 'sriov' in preflight_result.pending

        - name: Overcommit
          ansible.builtin.include_role:
            name: cnf.tuning.resource_override
          when: not ansible_check_mode and 'resource_override' in preflight_result.pending

        - name: Quota tiers
          ansible.builtin.include_role:
            name: cnf.tuning.quota_policy
          when: not ansible_check_mode and 'projects' in preflight_result.pending

        - name: Workloads
          ansible.builtin.include_role:
            name: cnf.tuning.workload
          vars:
            workload_plans: "{{ preflight_result.role_variables.workload_plans }}"
            _workload_rendered: "{{ _cnf_render.rendered | default({}) }}"
          when: not ansible_check_mode and 'workloads' in preflight_result.pending

        - name: Audit the workloads' CPU limits
          ansible.builtin.include_role:
            name: cnf.tuning.cfs_audit
          vars:
            cfs_audit_pools: "{{ preflight_result.role_variables.cfs_audit_pools }}"
            cfs_audit_namespaces: "{{ preflight_result.role_variables.cfs_audit_namespaces }}"
            cfs_audit_fail: false
            _cnf_pods: "{{ workload_result.workloads | default(preflight_result.workloads) | map(attribute='pods') | flatten }}"
          when:
            - not ansible_check_mode and preflight_result.role_variables.cfs_audit_namespaces | length > 0
            # Finished Jobs, or a Deployment that is scaled to 0, leave nothing to audit.
            - preflight_result.workloads | length == 0 or 'Running' in _cnf_pods | map(attribute='phase')

        - name: Verify the nodes
          ansible.builtin.include_role:
            name: cnf.tuning.node_verify
          vars:
            node_verify_plans: "{{ preflight_result.role_variables.node_verify_plans }}"
            node_verify_fail: false
          when: not ansible_check_mode and preflight_result.pools | length > 0
      rescue:
        - name: Keep the failure
          ansible.builtin.import_tasks: tasks/rescue.yml

    - name: Report
      ansible.builtin.import_tasks: tasks/report.yml
      when: not ansible_check_mode or _cnf_failure | length > 0

- name: Fail the clusters that did not pass
  ansible.builtin.import_playbook: plays/verdict.yml
