---
node_verify_cluster: "{{ cnf_cluster | default({}, true) }}"
node_verify_openstack: "{{ cnf_openstack | default({}, true) }}"
node_verify_networks: "{{ cnf_networks | default([], true) }}"
node_verify_pools: "{{ cnf_pools | default([], true) }}"
node_verify_plans: []
node_verify_expected: {}
node_verify_source: api
node_verify_node_selector: ""
node_verify_node_name: "{{ inventory_hostname }}"
node_verify_ignore_irqs: []
node_verify_fail: true
