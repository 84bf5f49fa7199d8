---
requires_ansible: ">=2.16.0"
action_groups:
  k8s:
    - _guest_login
    - _site_finish
    - _site_start
    - acceptance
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
    - site_import
    - site_prune
    - site_report
    - sriov_config
    - workload
    - workload_check
    - workload_render
  openstack:
    - nfv_flavor
    - nfv_network
  # For login options only. One group for both would send `kubeconfig` to OpenStack's modules, and widening the groups
  # above would send `hosted_cluster` or `admin_cloud` to modules that refuse them.
  k8s_auth:
    - metadata:
        extend_group: [cnf.tuning.k8s, kubernetes.core.k8s]
  openstack_auth:
    - metadata:
        extend_group: [cnf.tuning.openstack, openstack.cloud.openstack]
plugin_routing:
  # The sanity test action-plugin-docs refuses an action plugin that is not named after a module.
  modules:
    acceptance: {action_plugin: cnf.tuning.nodepool}
    cfs_quota_check: {action_plugin: cnf.tuning.node_verify}
    cluster_resource_override: {action_plugin: cnf.tuning.nodepool}
    nfv_flavor: {action_plugin: cnf.tuning.nodepool}
    nfv_network: {action_plugin: cnf.tuning.nodepool}
    node_info: {action_plugin: cnf.tuning.nodepool}
    node_labels: {action_plugin: cnf.tuning.nodepool}
    olm_operator: {action_plugin: cnf.tuning.nodepool}
    pacemaker_utilization: {action_plugin: cnf.tuning.nodepool}
    perfprofile: {action_plugin: cnf.tuning.nodepool}
    pool_info: {action_plugin: cnf.tuning.nodepool}
    quota_policy: {action_plugin: cnf.tuning.nodepool}
    site_check: {action_plugin: cnf.tuning.nodepool}
    site_import: {action_plugin: cnf.tuning.nodepool}
    site_plan: {action_plugin: cnf.tuning.nodepool}
    site_prune: {action_plugin: cnf.tuning.nodepool}
    site_report: {action_plugin: cnf.tuning.nodepool}
    sriov_config: {action_plugin: cnf.tuning.nodepool}
    workload: {action_plugin: cnf.tuning.nodepool}
    workload_check: {action_plugin: cnf.tuning.nodepool}
