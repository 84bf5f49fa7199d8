---
- name: Remove what a deploy made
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

    - name: Tear down
      block:
        - name: Check the site
          ansible.builtin.include_role:
            name: cnf.tuning.preflight
          vars:
            preflight_purpose: teardown

        - name: Remove the workloads
          ansible.builtin.include_role:
            name: cnf.tuning.workload
          vars:
            workload_state: absent
          when: "'workloads' in preflight_result.pending"

        # Before the tiers: an attachment would keep a project's namespace.
        - name: Remove SR-IOV
          ansible.builtin.include_role:
            name: cnf.tuning.sriov_operator
          vars:
            sriov_operator_state: absent
          when: "'sriov' in preflight_result.pending"

        - name: Remove the quota tiers
          ansible.builtin.include_role:
            name: cnf.tuning.quota_policy
          vars:
            quota_policy_state: absent
          when: "'projects' in preflight_result.pending"

        - name: Remove the overcommit
          ansible.builtin.include_role:
            name: cnf.tuning.resource_override
          vars:
            resource_override_state: absent
          when: "'resource_override' in preflight_result.pending"

        - name: Remove the pools
          ansible.builtin.include_role:
            name: cnf.tuning.nodepool_tuning
          vars:
            nodepool_tuning_state: absent
          when: "'pools' in preflight_result.pending"

        - name: Remove the networks
          ansible.builtin.include_role:
            name: cnf.tuning.openstack_network
          vars:
            openstack_network_state: absent
            openstack_network_purge: "{{ preflight_result.cloud.purge }}"
            openstack_network_keep: "{{ preflight_result.cloud.networks }}"
          when: "'networks' in preflight_result.pending"

        - name: Remove the flavors
          ansible.builtin.include_role:
            name: cnf.tuning.openstack_flavor
          vars:
            openstack_flavor_state: absent
            openstack_flavor_purge: "{{ preflight_result.cloud.purge }}"
            openstack_flavor_keep: "{{ preflight_result.cloud.flavors }}"
          when: "'flavors' in preflight_result.pending"
      rescue:
        - name: Keep the failure
          ansible.builtin.import_tasks: tasks/rescue.yml

- name: Fail the clusters that did not pass
  ansible.builtin.import_playbook: plays/verdict.yml
