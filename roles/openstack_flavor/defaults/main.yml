---
openstack_flavor_cluster: "{{ cnf_cluster | default({}, true) }}"
openstack_flavor_openstack: "{{ cnf_openstack | default({}, true) }}"
openstack_flavor_flavors: "{{ cnf_pools | default([], true) | map(attribute='flavor', default=none) | select | list }}"
openstack_flavor_state: present
openstack_flavor_purge: false
openstack_flavor_keep: []
