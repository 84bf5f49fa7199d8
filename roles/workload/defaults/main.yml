---
workload_cluster: "{{ cnf_cluster | default({}, true) }}"
workload_entries: "{{ cnf_workloads | default([], true) }}"
workload_plans: []
workload_pools: "{{ cnf_pools | default([], true) }}"
workload_networks: "{{ cnf_networks | default([], true) }}"
workload_openstack: "{{ cnf_openstack | default({}, true) }}"
workload_projects: "{{ cnf_projects | default([], true) }}"
workload_state: present
workload_allow_disruption: "{{ cnf_allow_disruption | default(false) }}"
workload_timeout: "{{ cnf_timeout | default(600) }}"
