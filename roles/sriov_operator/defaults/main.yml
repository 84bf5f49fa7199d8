---
sriov_operator_cluster: "{{ cnf_cluster | default({}, true) }}"
sriov_operator_openstack: "{{ cnf_openstack | default({}, true) }}"
sriov_operator_networks: "{{ cnf_networks | default([], true) }}"
sriov_operator_pools: "{{ cnf_pools | default([], true) }}"
sriov_operator_settings: "{{ cnf_sriov | default({}, true) }}"
sriov_operator_state: present
sriov_operator_purge: false
sriov_operator_allow_disruption: "{{ cnf_allow_disruption | default(false) }}"
sriov_operator_timeout: "{{ cnf_timeout | default(900) }}"
