---
minor_changes:
  - sriov_config - ``purge`` also removes our policies and attachments for networks that are not listed, so that a
    teardown removes the operator after a network has left the site.
  - quota_policy - warn of a ``short_lived`` deadline that refuses builds and deployer pods, and of users who can create
    projects with no tier. A site's check warns of a quota on a VF resource that no network gives.
  - cluster_resource_override - warn that pods are not overridden while an edit is rolled out.
bugfixes:
  - sriov_config - refuse a ``resource_name`` that another of our policies still offers, before the pools change.
  - sriov_config, cluster_resource_override - refuse a cluster whose taints leave no node for the operator or its
    webhook, instead of timing out.
  - sriov_config - ``state=absent`` with no networks removes an operator of ours that nothing uses, and leaves an
    attachment that belongs to a workload.
  - sriov_config, olm_operator, cluster_resource_override - restore a Subscription or ClusterServiceVersion that was
    deleted by hand, and an OperatorGroup that was edited.
  - cluster_resource_override - after an edit of the placement, wait until the new webhook is registered.
  - A teardown in check mode no longer warns that a namespace, a policy or the override stays when the real run deletes it.
