---
- name: Refuse a misspelt variable
  ansible.builtin.fail:
    msg: "{{ query('cnf.tuning._misspelt', 'workload') | join(' ') }}"
  when: query('cnf.tuning._misspelt', 'workload') | length > 0

- name: Render the charts and kustomizations
  cnf.tuning.workload_render:
    hosted_cluster: "{{ workload_cluster or omit }}"
    workloads: "{{ workload_entries | cnf.tuning._only(_cnf_only.pools | default(none), 'pool') }}"
  register: _workload_render
  no_log: true
  ignore_errors: true  # no_log would hide the reason, so the task that takes the result reports it
  when:
    - workload_state == 'present'
    - workload_entries | select('mapping') | map('list') | flatten | intersect(['helm', 'kustomize']) | length > 0

- name: Read the plans of the workloads' pools
  cnf.tuning.pool_info:
    hosted_cluster: "{{ workload_cluster or omit }}"
    openstack: "{{ workload_openstack or omit }}"
    networks: "{{ workload_networks }}"
    pools: "{{ workload_pools }}"
  register: _workload_planned
  when:
    - workload_state == 'present'
    - workload_plans | length == 0
    - workload_entries | length > 0

- name: Converge, and diagnose a failure
  block:
    - name: Converge
      ansible.builtin.import_tasks: converge.yml
  always: # unlike a rescue, this leaves ansible_failed_task and ansible_failed_result as they are
    - name: Diagnose a failure that is not one of the input
      ansible.builtin.include_tasks: diagnose.yml
      when: workload_result is failed and workload_result.changes is defined and workload_result.problems is not defined
