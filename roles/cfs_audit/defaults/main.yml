---
cfs_audit_cluster: "{{ cnf_cluster | default({}, true) }}"
cfs_audit_pools: "{{ cnf_pools | default([], true) | map(attribute='name') | list }}"
cfs_audit_node_selector: ""
cfs_audit_namespaces: []
cfs_audit_source: api
cfs_audit_node_name: "{{ inventory_hostname }}"
cfs_audit_sample_seconds: 0
cfs_audit_fail_on: [unenforced, too_tight]
cfs_audit_fail: true
