---
# The preflight has checked the roles' variables, so Ansible need not validate them again.
- name: Prune what is in the way
  ansible.builtin.include_role:
    name: cnf.tuning.prune
    rolespec_validate: false
  vars:
    _prune_only: "{{ preflight_result.prune.first }}"
    _prune_rendered: "{{ _cnf_render.rendered | default({}) }}"
  when: preflight_result.prune.first | length > 0

- name: Flavors
  ansible.builtin.include_role:
    name: cnf.tuning.openstack_flavor
    rolespec_validate: false
  when: "'flavors' in preflight_result.pending"

- name: Networks
  ansible.builtin.include_role:
    name: cnf.tuning.openstack_network
    rolespec_validate: false
  when: "'networks' in preflight_result.pending"

- name: Pools
  ansible.builtin.include_role:
    name: cnf.tuning.nodepool_tuning
    rolespec_validate: false
  when: "'pools' in preflight_result.pending"

- name: SR-IOV
  ansible.builtin.include_role:
    name: cnf.tuning.sriov_operator
    rolespec_validate: false
  when: "'sriov' in preflight_result.pending"

- name: Overcommit
  ansible.builtin.include_role:
    name: cnf.tuning.resource_override
    rolespec_validate: false
  when: "'resource_override' in preflight_result.pending"

- name: Quota tiers
  ansible.builtin.include_role:
    name: cnf.tuning.quota_policy
    rolespec_validate: false
  when: "'projects' in preflight_result.pending"

- name: Prune workloads and tiers
  ansible.builtin.include_role:
    name: cnf.tuning.prune
    rolespec_validate: false
  vars:
    _prune_only: "{{ preflight_result.prune.workloads }}"
    _prune_rendered: "{{ _cnf_render.rendered | default({}) }}"
  when: preflight_result.prune.workloads | length > 0

- name: Workloads
  ansible.builtin.include_role:
    name: cnf.tuning.workload
    rolespec_validate: false
  vars:
    workload_plans: "{{ preflight_result.role_variables.workload_plans }}"
    _workload_rendered: "{{ _cnf_render.rendered | default({}) }}"
  when: "'workloads' in preflight_result.pending"

- name: Prune the rest
  ansible.builtin.include_role:
    name: cnf.tuning.prune
    rolespec_validate: false
  vars:
    _prune_only: "{{ preflight_result.prune.last }}"
    _prune_rendered: "{{ _cnf_render.rendered | default({}) }}"
  when: preflight_result.prune.last | length > 0
