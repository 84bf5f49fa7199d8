---
_cnf_roles:
  - preflight
  - openstack_flavor
  - openstack_network
  - nodepool_tuning
  - node_labels
  - sriov_operator
  - resource_override
  - quota_policy
  - workload
  - prune
  - cfs_audit
  - node_verify
  - report
_cnf_only: "{{ preflight_result.only | default({}) }}"
_cnf_report:
  dir: "{{ cnf_report_dir | default('cnf-reports', true) }}"
  prefix: "{{ '' if inventory_hostname == 'localhost' else inventory_hostname }}"
  cluster: "{{ cnf_cluster | default({}, true) }}"
