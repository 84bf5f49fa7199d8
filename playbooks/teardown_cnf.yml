---
- name: Remove what a deploy made
  hosts: "{{ cnf_hosts | default('localhost' if cnf_cluster is defined or not groups.all else 'all') }}"
  serial: "{{ cnf_serial | default('100%') }}"
  # Clusters do not wait for each other. That strategy names a task only at its end, so a single cluster does without.
  strategy: "ansible.builtin.{{ 'host_pinned' if groups.all | length > 1 else 'linear' }}"
  connection: local
  gather_facts: false
  vars_files:
    - vars/controller.yml
    - vars/site.yml
  environment:
    CNF_TUNING_START_DIR: "{{ '.' | realpath }}"
    CNF_TUNING_LOCK: "{{ preflight_result.lock | default('') }}"
  tasks:
    - name: Start
      ansible.builtin.import_tasks: tasks/start.yml
      vars:
        _cnf_playbook: teardown

    - name: Tear down
      vars: # The preflight sees these too, and refuses a value from -e that outranks them.
        workload_state: absent
        sriov_operator_state: absent
        quota_policy_state: absent
        resource_override_state: absent
        nodepool_tuning_state: absent
        openstack_network_state: absent
        openstack_flavor_state: absent
      block:
        - name: Check everything first
          ansible.builtin.import_tasks: tasks/preflight.yml

        - name: Remove
          ansible.builtin.import_tasks: tasks/roles.yml

    - name: Finish
      ansible.builtin.import_tasks: tasks/finish.yml
      tags: [always]

- name: Fail the clusters that did not pass
  ansible.builtin.import_playbook: plays/verdict.yml
