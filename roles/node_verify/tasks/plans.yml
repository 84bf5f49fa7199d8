---
- name: Work out the pools' plans
  cnf.tuning.pool_info:
    hosted_cluster: "{{ node_verify_cluster or omit }}"
    openstack: "{{ node_verify_openstack or omit }}"
    networks: "{{ node_verify_networks }}"
    pools: "{{ node_verify_pools }}"
  become: false
  when: not node_verify_expected and not node_verify_plans
  register: _node_verify_planned
