---
- name: Remove what a deploy made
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
        _cnf_playbook: teardown

    - name: Tear down
      tags: [always] # the preflight decides what the other tags leave to do
      vars: # The preflight sees these too, and refuses a value from -e that outranks them.
        workload_state: absent
        sriov_operator_state: absent
        quota_policy_state: absent
        resource_override_state: absent
        nodepool_tuning_state: absent
        openstack_network_state: absent
        openstack_flavor_state: absent
      block:
        - name: Check the site
          ansible.builtin.import_tasks: tasks/preflight.yml

        - name: Run the roles that have something to remove
          ansible.builtin.include_tasks: tasks/teardown.yml
          when: not ansible_check_mode and preflight_result.pending | length > 0
      rescue:
        - name: Keep the failure
          ansible.builtin.import_tasks: tasks/rescue.yml

    - name: Give the lock back
      cnf.tuning._site_finish:
        purpose: teardown
        checked: {lock: "{{ preflight_result.lock }}"}
      when: preflight_result.lock is defined
      tags: [always]

    - name: Summary
      tags: [always]
      ansible.builtin.debug:
        msg: "{{ [_cnf_outcome] + _cnf_done | cnf.tuning._change_list }}"
      vars:
        _cnf_outcome: "The teardown {{ 'FAILED' if _cnf_failure else 'has ended' }}. Changes made: {{ _cnf_done | length or 'none' }}"
        _cnf_done: >-
          {{ [workload_result, sriov_operator_result, quota_policy_result, resource_override_result, nodepool_tuning_result,
              openstack_network_result, openstack_flavor_result] | map(attribute='changes', default=[]) | flatten }}
      when: not ansible_check_mode or _cnf_failure | length > 0

- name: Fail the clusters that did not pass
  ansible.builtin.import_playbook: plays/verdict.yml
