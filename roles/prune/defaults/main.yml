---
prune_cluster: "{{ cnf_cluster | default({}, true) }}"
prune_openstack: "{{ cnf_openstack | default({}, true) }}"
prune_allow_disruption: "{{ cnf_allow_disruption | default(false, true) }}"
