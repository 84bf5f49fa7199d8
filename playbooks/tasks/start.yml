---
- name: Name the parts for --list-tags
  ansible.builtin.meta: noop
  tags: [flavors, networks, pools, sriov, projects, workloads, verify]

# This has no tag of its own, so it runs only if the tags select the whole playbook.
- name: Note that the whole playbook is chosen
  ansible.builtin.set_fact:
    _cnf_whole: true

- name: Forget the results of an earlier play
  ansible.builtin.set_fact:
    _cnf_purpose: "{{ _cnf_playbook }}"
    _cnf_tags: "{{ lookup('cnf.tuning._tags', _cnf_whole | default(false)) }}"
    _cnf_whole: false
    _cnf_failure: {}
    preflight_result: {}
    openstack_flavor_result: {}
    openstack_network_result: {}
    nodepool_tuning_result: {}
    sriov_operator_result: {}
    resource_override_result: {}
    quota_policy_result: {}
    workload_result: {}
    cfs_audit_result: {}
    node_verify_result: {}
    report_result: {}
  tags: [always]

- name: Do nothing if the tags are all for other plays
  ansible.builtin.meta: end_host
  when: _cnf_tags.tags | default(none) == []
  tags: [always]
