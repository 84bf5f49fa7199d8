---
preflight_cluster: "{{ cnf_cluster | default({}, true) }}"
preflight_openstack: "{{ cnf_openstack | default({}, true) }}"
preflight_networks: "{{ cnf_networks | default([], true) }}"
preflight_pools: "{{ cnf_pools | default([], true) }}"
preflight_sriov: "{{ cnf_sriov | default({}, true) }}"
preflight_projects: "{{ cnf_projects | default([], true) }}"
preflight_resource_override: "{{ cnf_resource_override | default({}, true) }}"
preflight_workloads: "{{ cnf_workloads | default([], true) }}"
preflight_allow_disruption: "{{ cnf_allow_disruption | default(false, true) }}"
preflight_purpose: deploy
