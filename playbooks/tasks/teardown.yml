---
# The preflight has checked the roles' variables, so Ansible need not validate them again.
- name: Remove the workloads
  ansible.builtin.include_role:
    name: cnf.tuning.workload
    rolespec_validate: false
  when: "'workloads' in preflight_result.pending"

# Before the tiers: an attachment would keep a project's namespace.
- name: Remove SR-IOV
  ansible.builtin.include_role:
    name: cnf.tuning.sriov_operator
    rolespec_validate: false
  vars:
    sriov_operator_purge: "{{ preflight_result.role_variables.sriov_operator_purge }}"
  when: "'sriov' in preflight_result.pending"

- name: Remove the quota tiers
  ansible.builtin.include_role:
    name: cnf.tuning.quota_policy
    rolespec_validate: false
  when: "'projects' in preflight_result.pending"

- name: Remove the overcommit
  ansible.builtin.include_role:
    name: cnf.tuning.resource_override
    rolespec_validate: false
  when: "'resource_override' in preflight_result.pending"

- name: Remove the pools
  ansible.builtin.include_role:
    name: cnf.tuning.nodepool_tuning
    rolespec_validate: false
  when: "'pools' in preflight_result.pending"

- name: Remove the networks
  ansible.builtin.include_role:
    name: cnf.tuning.openstack_network
    rolespec_validate: false
  vars:
    openstack_network_purge: "{{ preflight_result.role_variables.openstack_network_purge }}"
    _openstack_network_keep: "{{ preflight_result.role_variables.openstack_network_keep }}"
  when: "'networks' in preflight_result.pending"

- name: Remove the flavors
  ansible.builtin.include_role:
    name: cnf.tuning.openstack_flavor
    rolespec_validate: false
  vars:
    openstack_flavor_purge: "{{ preflight_result.role_variables.openstack_flavor_purge }}"
    _openstack_flavor_keep: "{{ preflight_result.role_variables.openstack_flavor_keep }}"
  when: "'flavors' in preflight_result.pending"
