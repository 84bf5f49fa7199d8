---
- name: Refuse a misspelt variable
  ansible.builtin.fail:
    msg: "{{ query('cnf.tuning._misspelt', 'nodepool_tuning') | join(' ') }}"
  when: query('cnf.tuning._misspelt', 'nodepool_tuning') | length > 0

- name: Converge, and diagnose a failure
  block:
    - name: Converge the pools
      cnf.tuning.nodepool:
        hosted_cluster: "{{ nodepool_tuning_cluster or omit }}"
        openstack: "{{ nodepool_tuning_openstack or omit }}"
        networks: "{{ nodepool_tuning_networks }}"
        pools: "{{ nodepool_tuning_pools | cnf.tuning._only(_cnf_only.pools | default(none)) }}"
        state: "{{ nodepool_tuning_state }}"
        allow_disruption: "{{ nodepool_tuning_allow_disruption }}"
        timeout: "{{ nodepool_tuning_timeout }}"
      register: nodepool_tuning_result
  always: # unlike a rescue, this leaves ansible_failed_task and ansible_failed_result as they are
    - name: Diagnose a failure that is not one of the input
      ansible.builtin.include_tasks: diagnose.yml
      when: nodepool_tuning_result is failed and nodepool_tuning_result.changes is defined and nodepool_tuning_result.problems is not defined
