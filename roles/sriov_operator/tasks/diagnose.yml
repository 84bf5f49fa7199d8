---
- name: Diagnose the operator's pods
  ansible.builtin.include_role:
    name: cnf.tuning.workload
    tasks_from: diagnose.yml
    rolespec_validate: false
  vars:
    _workload_diagnosed:
      cluster: "{{ sriov_operator_cluster }}"
      namespaces: ["{{ sriov_operator_settings.namespace | default('openshift-sriov-network-operator', true) }}"]
