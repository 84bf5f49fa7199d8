---
- name: Deploy a site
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
    CNF_TUNING_LOCK: "{{ preflight_result.lock | default('') }}"
  tasks:
    - name: Start with no results
      ansible.builtin.import_tasks: tasks/start.yml
      vars:
        _cnf_playbook: deploy

    - name: Deploy
      tags: [always] # the preflight decides what the other tags leave to do
      block:
        - name: Check everything first
          ansible.builtin.import_tasks: tasks/preflight.yml

        - name: Flavors
          ansible.builtin.include_role:
            name: cnf.tuning.openstack_flavor
          when: not ansible_check_mode and 'flavors' in preflight_result.pending
          tags: [flavors]

        - name: Networks
          ansible.builtin.include_role:
            name: cnf.tuning.openstack_network
          when: not ansible_check_mode and 'networks' in preflight_result.pending
          tags: [networks]

        - name: Pools
          ansible.builtin.include_role:
            name: cnf.tuning.nodepool_tuning
          when: not ansible_check_mode and 'pools' in preflight_result.pending
          tags: [pools]

        - name: SR-IOV
          ansible.builtin.include_role:
            name: cnf.tuning.sriov_operator
          when: not ansible_check_mode and 'sriov' in preflight_result.pending
          tags: [sriov]

        - name: Overcommit
          ansible.builtin.include_role:
            name: cnf.tuning.resource_override
          when: not ansible_check_mode and 'resource_override' in preflight_result.pending
          tags: [projects]

        - name: Quota tiers
          ansible.builtin.include_role:
            name: cnf.tuning.quota_policy
          when: not ansible_check_mode and 'projects' in preflight_result.pending
          tags: [projects]

        - name: Workloads
          ansible.builtin.include_role:
            name: cnf.tuning.workload
          vars:
            workload_plans: "{{ preflight_result.role_variables.workload_plans }}"
            _workload_rendered: "{{ _cnf_render.rendered | default({}) }}"
          when: not ansible_check_mode and 'workloads' in preflight_result.pending
          tags: [workloads]
      rescue:
        - name: Keep the failure
          ansible.builtin.import_tasks: tasks/rescue.yml

    - name: Verify and report
      ansible.builtin.import_tasks: tasks/report.yml
      tags: [always]
      when: not ansible_check_mode or _cnf_failure | length > 0

- name: Fail the clusters that did not pass
  ansible.builtin.import_playbook: plays/verdict.yml
