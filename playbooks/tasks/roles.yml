---
- name: Make the planned changes
  tags: [always]
  block:
    # The preflight has checked the roles' variables, so their converge.yml is all that is needed.
    - name: Run the roles that have work to do
      ansible.builtin.include_role:
        name: "cnf.tuning.{{ _cnf_step.role }}"
        tasks_from: converge.yml
        rolespec_validate: false
      # Ansible merges equal items of different hosts, which would change a host's order.
      loop: "{{ preflight_result.steps | default([]) | map('combine', {'host': inventory_hostname}) | list }}"
      loop_control:
        loop_var: _cnf_step
        label: "{{ _cnf_step.stage }}"
      vars:
        _prune_only: "{{ _cnf_step.only }}"
        _prune_rendered: "{{ _cnf_render.rendered | default({}) }}"
        _workload_rendered: "{{ _cnf_render.rendered | default({}) }}"
        workload_plans: "{{ preflight_result.role_variables.workload_plans }}"
        sriov_operator_purge: "{{ preflight_result.role_variables.sriov_operator_purge | default(false) }}"
        openstack_network_purge: "{{ preflight_result.role_variables.openstack_network_purge | default(false) }}"
        openstack_flavor_purge: "{{ preflight_result.role_variables.openstack_flavor_purge | default(false) }}"
        _openstack_network_keep: "{{ preflight_result.role_variables.openstack_network_keep | default([]) }}"
        _openstack_flavor_keep: "{{ preflight_result.role_variables.openstack_flavor_keep | default([]) }}"
  rescue:
    - name: Keep the failure
      ansible.builtin.import_tasks: rescue.yml

    - name: Diagnose a failure that is not one of the input
      ansible.builtin.include_role:
        name: "cnf.tuning.{{ _cnf_diagnosing[ansible_failed_task.action] }}"
        tasks_from: diagnose.yml
        rolespec_validate: false
      vars:
        _cnf_diagnosing:
          cnf.tuning.nodepool: nodepool_tuning
          cnf.tuning.sriov_config: sriov_operator
          cnf.tuning.workload: workload
      when:
        - ansible_failed_task.action in _cnf_diagnosing
        - _cnf_failed_result.changes is defined and _cnf_failed_result.problems is not defined
