---
openstack_network_cluster: "{{ cnf_cluster | default({}, true) }}"
openstack_network_openstack: "{{ cnf_openstack | default({}, true) }}"
openstack_network_networks: "{{ cnf_networks | default([], true) }}"
openstack_network_state: present
openstack_network_purge: false
openstack_network_keep: []
