---
nodepool_tuning_cluster: "{{ cnf_cluster | default({}, true) }}"
nodepool_tuning_openstack: "{{ cnf_openstack | default({}, true) }}"
nodepool_tuning_networks: "{{ cnf_networks | default([], true) }}"
nodepool_tuning_pools: "{{ cnf_pools | default([], true) }}"
nodepool_tuning_allow_disruption: "{{ cnf_allow_disruption | default(false, true) }}"
nodepool_tuning_state: present
nodepool_tuning_timeout: "{{ cnf_timeout | default(7200) }}"
