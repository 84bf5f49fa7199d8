---
ancestor: null
releases:
  1.0.0:
    changes:
      release_summary: The first release. Nothing in it has yet run on real OpenShift;
        the README says what has run where.
    fragments:
      - first.yml
    modules:
      - description: Check that CPU limits are enforced and that pinned containers
          have no quota
        name: cfs_quota_check
        namespace: ''
      - description: Overcommit a cluster with the ClusterResourceOverride operator
        name: cluster_resource_override
        namespace: ''
      - description: Manage Nova flavors with dedicated CPUs and huge pages
        name: nfv_flavor
        namespace: ''
      - description: Manage Neutron provider networks for SR\-IOV and OVS\-DPDK
        name: nfv_network
        namespace: ''
      - description: Read what the API knows of a node, for checks that run on the
          node itself
        name: node_info
        namespace: ''
      - description: Label the present and future nodes of HyperShift NodePools
        name: node_labels
        namespace: ''
      - description: Check that nodes run with the tuning that was planned for them
        name: node_verify
        namespace: ''
      - description: Manage tuned HyperShift NodePools on OpenStack, and wait for
          their nodes
        name: nodepool
        namespace: ''
      - description: Install or remove an operator through the Operator Lifecycle
          Manager
        name: olm_operator
        namespace: ''
      - description: Set node capacity, resource demand and the placement strategy
          of a Pacemaker cluster
        name: pacemaker_utilization
        namespace: ''
      - description: Show the capacity of a Pacemaker cluster, and what does not fit
        name: pacemaker_utilization_info
        namespace: ''
      - description: Plan, check and store a PerformanceProfile, before any node exists
        name: perfprofile
        namespace: ''
      - description: Work out what the nodes of a site's pools should look like
        name: pool_info
        namespace: ''
      - description: Put projects into quota tiers that have no back door
        name: quota_policy
        namespace: ''
      - description: Check a whole site against its cloud and clusters, without writing
        name: site_check
        namespace: ''
      - description: Validate and describe a site offline
        name: site_plan
        namespace: ''
      - description: Write a run's evidence as JSON, JUnit XML and one HTML page
        name: site_report
        namespace: ''
      - description: Offer the SR\-IOV and DPDK ports of a hosted cluster's nodes
          to its pods
        name: sriov_config
        namespace: ''
      - description: Check workloads, apply them to their pools, and wait until they
          run
        name: workload
        namespace: ''
      - description: Predict whether workloads will be admitted, scheduled and pinned
        name: workload_check
        namespace: ''
    plugins:
      filter:
        - description: Subtract CPU lists
          name: cpu_difference
          namespace: null
        - description: Parse a CPU list
          name: cpu_ids
          namespace: null
        - description: Intersect CPU lists
          name: cpu_intersect
          namespace: null
        - description: Normalise a CPU list
          name: cpu_list
          namespace: null
        - description: Turn a hex mask into a CPU list
          name: cpu_list_from_mask
          namespace: null
        - description: Turn a CPU list into a hex mask
          name: cpu_mask
          namespace: null
        - description: Join CPU lists
          name: cpu_union
          namespace: null
        - description: Preview what the ClusterResourceOverride webhook makes of a
            container
          name: resource_override
          namespace: null
    release_date: '2026-12-25'
