---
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
