---
- name: Offer a tag for each part
  ansible.builtin.meta: noop
  tags: [flavors, networks, pools, sriov, projects, workloads, verify]

- name: Start with no results
  ansible.builtin.set_fact:
    _cnf_purpose: "{{ _cnf_playbook }}"
    _cnf_render: {}
    _cnf_finish: {}
    _cnf_failure: {}
    openstack_flavor_result: {}
    openstack_network_result: {}
    nodepool_tuning_result: {}
    sriov_operator_result: {}
    resource_override_result: {}
    quota_policy_result: {}
    workload_result: {}
  tags: [always]
