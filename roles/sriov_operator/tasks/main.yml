---
- name: Refuse a misspelt variable
  ansible.builtin.fail:
    msg: "{{ query('cnf.tuning._misspelt', 'sriov_operator') | join(' ') }}"
  when: query('cnf.tuning._misspelt', 'sriov_operator') | length > 0

- name: Converge, and diagnose a failure
  block:
    - name: Converge the SR-IOV operator, its policies and attachments
      cnf.tuning.sriov_config:
        hosted_cluster: "{{ sriov_operator_cluster or omit }}"
        openstack: "{{ sriov_operator_openstack or omit }}"
        networks: "{{ sriov_operator_networks }}"
        pools: "{{ sriov_operator_pools | cnf.tuning._only(_cnf_only.pools | default(none)) }}"
        settings: "{{ sriov_operator_settings }}"
        state: "{{ sriov_operator_state }}"
        purge: "{{ sriov_operator_purge }}"
        allow_disruption: "{{ sriov_operator_allow_disruption }}"
        timeout: "{{ sriov_operator_timeout }}"
      register: sriov_operator_result
  always: # unlike a rescue, this leaves ansible_failed_task and ansible_failed_result as they are
    - name: Diagnose a failure that is not one of the input
      ansible.builtin.include_role:
        name: cnf.tuning.workload
        tasks_from: diagnose.yml
      vars:
        _workload_diagnosed:
          cluster: "{{ sriov_operator_cluster }}"
          namespaces: ["{{ sriov_operator_settings.namespace | default('openshift-sriov-network-operator', true) }}"]
      when: sriov_operator_result is failed and sriov_operator_result.changes is defined and sriov_operator_result.problems is not defined
