---
requires_ansible: ">=2.16.0"
action_groups:
  k8s:
    - cfs_quota_check
    - cluster_resource_override
    - node_info
    - node_labels
    - node_verify
    - nodepool
    - olm_operator
    - perfprofile
    - pool_info
    - quota_policy
    - site_check
    - site_report
    - sriov_config
    - workload
    - workload_check
    - workload_render
  openstack:
    - nfv_flavor
    - nfv_network
