---
acceptance_tests: "{{ cnf_acceptance | default([], true) }}"
acceptance_baseline: "{{ cnf_acceptance_baseline | default('', true) }}"
acceptance_cluster: "{{ cnf_cluster | default({}, true) }}"
acceptance_openstack: "{{ cnf_openstack | default({}, true) }}"
acceptance_networks: "{{ cnf_networks | default([], true) }}"
acceptance_pools: "{{ cnf_pools | default([], true) }}"
acceptance_plans: []
acceptance_fail: true
