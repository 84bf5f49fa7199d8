---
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
