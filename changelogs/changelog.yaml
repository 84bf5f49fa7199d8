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
  1.1.0:
    changes:
      breaking_changes:
        - Collections - install kubernetes.core 6.2.0 or a later 6.x, and openstack.cloud
          2.6.0 or later. ``ansible-galaxy`` does that with this collection. If it
          cannot reach a server, install the two first and pass ``--offline``. The
          openstack.cloud 2.5 in the ``ansible`` 12 bundle is too old.
        - Libraries - run ``pip install -r requirements.txt`` again in Ansible's Python,
          which must be 3.10 or later. The least versions are now kubernetes 37.0.0,
          urllib3 2.8.0, PyYAML 6.0.3 and websocket-client 1.5.3, since those stated
          before did not work. jmespath 0.9.5 or later is new.
        - 'Networks that 1.0.0 created - they belong to the project of ``admin_cloud``
          and by default have port security off, so Neutron refuses the ports of new
          nodes. If the pool never got a node, a deploy with ``admin_cloud`` makes
          the network anew and repairs the pool. A pool in service is left as it is
          with a warning, but a run that needs a new server is refused. In a maintenance
          window, either set ``port_security: true``, which filters the ports of later
          nodes, or give the network a new name and VLAN, or scale the pool to 0 and
          back. The last two replace the nodes.'
        - OpenStack login - ``cloud`` must log in to the cluster's own project. Another
          project is now refused, where 1.0.0 planned to replace every node.
        - Pipelines - expect failures where 1.0.0 passed wrongly. ``verify_cnf.yml``
          now fails if something could not be checked, or if a stage is written but
          not in effect. A tag in ``--tags`` that the playbook does not have is an
          error, where 1.0.0 ran nothing and exited with 0. A second run against one
          cluster fails at once, unless ``cnf_lock_timeout`` lets it wait.
        - Proxies - ``HTTPS_PROXY`` now applies with every kubeconfig, so name a server
          that must be reached directly in ``NO_PROXY``. ``ALL_PROXY`` is not used,
          and a SOCKS proxy is refused.
        - 'Refusals for lack of capacity - a run is now refused if Nova''s unified
          limits or the compute hosts have no room for its servers. If your cloud
          counts differently, set ``allow_over_quota: true`` on the pools to get a
          warning instead.'
        - Refused input - correct what is now refused before any write, most of which
          failed or timed out later. For a profile, that is kubelet settings that
          the Machine Config Operator or the kubelet would reject, ``mixed_cpus``
          or alpha CPU policy options without their feature gate, ``dra-resource-management``
          before OpenShift 4.22, and an edit that could never finish, such as dropping
          ``disable_smt``. For a network, it is another project's network without
          port security, a ``resource_name`` that another policy of the collection
          still offers, and the machine network. For a workload, it is a missing ConfigMap,
          Secret or other object that a new pod needs, a forbidden sysctl, an update
          with no quota or node for its extra pod, an update of a paused Deployment,
          and Infinity or NaN. A negative ``timeout`` is refused everywhere.
        - Rights - allow ``get``, ``create``, ``patch`` and ``delete`` on ``leases``
          in the HostedCluster's namespace, as ``docs/examples/rbac.yml`` now does.
          Without them a run warns, and goes on without the lock. The second Role
          in that file is optional, and lets a failed run say why a port or a server
          was refused. If your kubeconfig impersonates a user with ``as``, it is now
          that user who needs the rights.
        - 'Role variables beside the playbooks - ``deploy_cnf.yml``, ``verify_cnf.yml``
          and ``teardown_cnf.yml`` now ignore some role variables, with a warning,
          so set the ``cnf_*`` variables instead. They are all of ``preflight_*``
          and ``node_labels_*``; the ``_pools``, ``_networks`` and ``_openstack``
          of ``workload`` and ``node_verify``; the ``_source``, ``_node_name`` and
          ``_fail`` of ``node_verify`` and ``cfs_audit``; and those that hand results
          to ``report``. They all still work in a playbook of your own. A deploy refuses
          any ``<role>_state: absent``, which deleted what the site still listed.'
        - Scripts that read the output - task names and messages have changed, and
          a failed task of the playbooks no longer has the reason in its ``msg``.
          Read the JSON report or the registered results, whose keys have stayed.
        - Variables of your own - rename any that is called ``cnf_acceptance``, ``cnf_acceptance_baseline``,
          ``cnf_lock_timeout``, ``cnf_only_pools``, ``cnf_prune``, ``cnf_rules``,
          ``cnf_site_file`` or ``cnf_worker_machine_set``, since these now have a
          meaning. A near miss of one of them, or of a role's variable, is an error.
        - 'Waits - a deploy no longer takes a degraded TuneD profile for done. If
          you have read TuneD''s log and can accept its errors, set ``allow_degraded_tuned:
          true`` on the pool. A deploy also waits for a workload''s custom object
          that has ``Ready=False`` or a ``Ready`` from an earlier generation, and
          for testpmd to have a port for each VF.'
      bugfixes:
        - Answers - an answer of 200 from Kubernetes or OpenStack that is not the
          list or the object asked for is an error. It could pass for an empty list,
          or for a write that had succeeded. A long list goes on when its ``continue``
          token expires.
        - Check mode - a teardown no longer warns that a namespace, a policy or the
          override stays when the real run deletes it.
        - Killed runs - nothing is written once ``ansible-playbook`` has been killed.
        - Proxies - requests and exec take the same route to an API server. ``no_proxy``
          matches networks, the management kubeconfig's ``proxy-url`` also serves
          for the guest, and exec works through an ``https://`` proxy and sends ``proxy_headers``.
        - cfs_quota_check - a container that starts or ends during the audit, or whose
          resize was put off, is no longer ``unknown``.
        - cluster_resource_override, olm_operator, sriov_config - restore a Subscription
          or a ClusterServiceVersion that was deleted by hand, and an OperatorGroup
          that was edited.
        - cluster_resource_override, sriov_config - refuse a cluster whose taints
          leave no node for the operator or its webhook, instead of timing out. After
          an edit of the override's placement, the wait lasts until the new webhook
          is registered.
        - nfv_flavor - keeps the hosts and keys of an aggregate that somebody else's
          flavor selects, and compares extra specs by meaning. A flavor that was deleted
          or edited under its servers is restored, if the site has what they booted
          with.
        - nfv_network - tags fit the 60 characters of Wallaby, and two runs that each
          made a network of one name keep one.
        - nfv_network, nodepool - a network is made for the cluster's project, and
          a pool's ports get the ``portSecurityPolicy`` ``Disabled``, so that Neutron
          accepts them.
        - node_verify, cfs_quota_check - the kubelet's files are parsed with PyYAML,
          on the controller if the node lacks it, so anchors and block scalars are
          read correctly. A saved OpenShift tree's ``systemReserved`` is read from
          ``/etc/node-sizing.env``.
        - node_verify, site_report - what could not be read, such as NUMA nodes or
          online CPUs, is ``unknown`` and no longer passes. A CPU mask may lack only
          offline CPUs.
        - nodepool - a failed server or port ends the wait within five minutes, in
          Nova's or Neutron's words. A wait also ends if another run or a person overwrites
          what this run wrote. ``retry_timeout`` also applies to the cloud, in ``pool_info``
          too.
        - nodepool - the wait after a live or an InPlace edit ends, and a new pool
          with ``disable_smt`` or offlined CPUs is followed to its last rollout. The
          pause before a rollout expires after two minutes, and does not wait for
          kernel arguments that only a new node can compute.
        - nodepool, perfprofile - a new CPU frequency, kubelet settings that the operator
          renders as before, and putting back a pool's deleted ConfigMap need no ``allow_disruption``.
          Kubelet settings that never reach the kubelet, such as a misspelt key or
          ``systemReserved.cpu``, give a warning and are no longer waited for.
        - pacemaker_utilization - a rerun waits for an agent's restart, and ``pacemaker_utilization_hosts``
          given as text no longer matches part of a name.
        - perfprofile - refuses a switch between a profile and a KubeletConfig that
          would drop other manifests.
        - perfprofile, workload_check - huge pages from ``additional_kernel_args``
          count in what a node offers.
        - site_report - takes a flavor that is given by name, and shows no outdated
          workloads after a failed deploy.
        - sriov_config - ``state=absent`` with no networks removes an operator of
          the collection's that nothing uses, and leaves an attachment that belongs
          to a workload.
        - workload - a complete Job that its TTL removed is not run again, a corrected
          StatefulSet replaces the pod that could not start, and a bare pod's image
          and annotations are restored after an edit by hand.
        - workload - a deploy waits for the quota of a pod that is being replaced,
          and for the internal registry's pull secret, which no longer makes an account
          differ on every run. It never calls a refused edit ready, and it refuses
          a deleted claim that is still in use instead of timing out.
        - workload - characters such as U+1F600, U+0085 and DEL, numbers with an exponent
          and very long keys are stored as given. Helm's test, delete and rollback
          hooks are left out of rendered manifests, and a key that is given twice
          is only warned of.
        - workload - removal deletes custom objects with finalizers before their operator,
          and hands the Pod Security labels back to OpenShift's label syncer. In check
          mode it says correctly whether the namespace goes.
        - workload, workload_check - a dry run as a service account no longer carries
          ``impersonate_groups``, by whose rights it was judged.
        - workload, workload_check - the prediction packs different pods onto nodes.
          It reads affinities, spread constraints, host ports, the runtime class's
          selector, the VFs that attachments bring and what init containers hold,
          and judges CRI-O's annotations by the nodes' version. What it does not evaluate,
          or what depends on memory that the kernel may keep, is ``unknown`` where
          it used to be ``yes``.
      major_changes:
        - Acceptance tests - the new playbook ``accept_cnf.yml`` runs the tests in
          ``cnf_acceptance``. They measure latency with oslat or cyclictest, and packet
          forwarding with testpmd. The report shows the results, and with ``cnf_acceptance_baseline``
          the change since an earlier report.
        - Cloud capacity - with ``admin_cloud``, a run that needs servers asks Placement
          whether all pools can fit on the compute hosts at the peak of their rollouts,
          and is refused before any write if they cannot.
        - Design rules - ``cnf_rules`` checks a site offline against the telco core
          reference design, and against certsuite's rules on pinned pods and drains.
          A broken rule names its source and the edit that satisfies it, and can be
          waived with a reason.
        - Helm charts and kustomizations - a workload can be given as ``helm`` or
          ``kustomize``. Install and upgrade hooks run once for each change, generated
          passwords are kept, and ``ready_when`` says in JMESPath when a custom object
          is ready.
        - Import - the new playbook ``import_cnf.yml`` saves a cluster and its cloud
          as a site file, whose deploy adopts them without a rollout. It lists what
          a site file cannot express.
        - Node configuration - a pool's ``node_config`` gives its nodes sysctls, kernel
          modules, allowed unsafe sysctls, kdump, container runtime settings, and
          your own MachineConfigs and Tuneds. Verification reads these back from the
          nodes.
        - Partial runs - the deploy, verification and teardown take the tags ``flavors``,
          ``networks``, ``pools``, ``sriov``, ``projects``, ``workloads`` and ``verify``,
          and ``cnf_only_pools`` chooses some of the pools.
        - 'Pruning - a deploy or a verification names what the collection owns for
          the cluster and the site no longer lists. With ``cnf_prune: true`` a deploy
          removes it, so a rename takes one run.'
        - Run lock - a deploy or a teardown with work to do holds a Lease, so that
          only one run writes to a cluster at a time.
        - 'Standalone clusters - ``platform: standalone`` in ``cnf_cluster`` deploys
          a site to a standalone OpenShift cluster. A pool is then a MachineConfigPool,
          with a MachineSet on OpenStack or with ``nodes`` that exist on any infrastructure.'
        - The lab for your own playbooks - the lab installs with pip as ``cnf-lab``,
          so ``cnf-lab run -- molecule test`` tests a playbook of yours on either
          platform. See ``docs/how-to/test-your-playbook.md``.
      minor_changes:
        - Action groups - ``cnf.tuning.k8s_auth`` and ``cnf.tuning.openstack_auth``
          give one login to this collection's modules and to those of kubernetes.core
          or openstack.cloud.
        - Check mode - a deploy or a teardown ends with a short list of what it would
          create, update and delete, and diffs leave out ownership records. A real
          teardown ends with a summary.
        - Console - the playbooks print the plan, the progress and a summary as plain
          lines. The reason for a failure is printed once, with what to do next. ``-v``
          adds the tables of findings.
        - Diagnosis - after a failure, the role ``nodepool_tuning`` shows Nova's faults
          and the unbound ports of the pools' servers. The roles ``workload`` and
          ``sriov_operator`` show the troubled pods, with their events and the end
          of their logs.
        - Documentation - the manual has a tutorial for each platform, how-to pages
          by task, generated reference pages and a glossary. The old pages' paths
          have changed. Every module and filter has at least three examples, and nested
          return values are described.
        - Editors - ``docs/site.schema.json`` is a JSON Schema of the site file, with
          which an editor completes and checks a site.
        - Execution environments - ``meta/execution-environment.yml`` and ``bindep.txt``
          tell ansible-builder what the collection needs. On RHEL, UBI and CentOS
          Stream, copy ``helm`` and ``kubectl`` into the image yourself if you deploy
          charts or kustomizations.
        - Role variables - those such as ``quota_policy_projects`` are checked before
          the first write when they are set beside one of the collection's playbooks.
        - Speed - the playbooks have fewer tasks, modules start faster on the controller,
          and a run with no change reads each node once. ``docs/measurements.md``
          has the figures.
        - Timeouts - a ``timeout`` of 0 looks once and does not wait, in every module.
        - cluster_resource_override - warns that pods are not overridden while an
          edit is rolled out.
        - nfv_flavor - warns if a host leaves an aggregate while a pool's servers
          run on it.
        - nfv_flavor, nfv_network - take openstack.cloud's login options ``auth``,
          ``auth_type``, ``region_name``, ``interface``, ``validate_certs``, ``ca_cert``,
          ``client_cert``, ``client_key`` and ``api_timeout``. With ``auth``, ``cloud``
          is optional.
        - nfv_network - a network takes ``allocation_pools``, and ``ipv6`` for a second
          subnet. One that was made for this cluster alone is renamed in place if
          its segment and ``cidr`` stay. Overlapping subnets, and an attachment's
          addresses outside its network, are warned of.
        - node_verify - a check can have the status ``warning``, with which the node
          still passes, as a cordoned node does. The CPUs of a pod with ``irq-load-balancing.crio.io``
          set to ``housekeeping`` are checked.
        - nodepool - a pool takes ``rollout``, with ``max_surge`` and ``max_unavailable``.
          Changing it starts no rollout.
        - nodepool - progress reads ``node 2 of 3, round 1 of 2``, ``hypervisors``
          tells which nodes share a compute host, and ``state=absent`` needs only
          a pool's name. A rerun starts a pool over if it has no node and the cloud
          has failed its machine.
        - nodepool - the plan says how many rounds a change takes, which workloads
          it evicts and which have no node to return to, also for ``state=absent``.
          It warns of a PodDisruptionBudget that will block a drain. ``impacts`` has
          this as ``rounds``, ``nodes_before``, ``nodes_after``, ``evicted``, ``stranded``
          and ``room``.
        - nodepool, pool_info, site_plan, site_check - a pool's plan has ``node_selector``,
          the labels that select its nodes. A plan without it, as 1.0.0 returned,
          is still accepted.
        - perfprofile - ``split_reserved_across_numa`` can be used with the topology
          policy ``single-numa-node``.
        - quota_policy - warns of a ``short_lived`` deadline that refuses builds and
          deployer pods, and of users who can create projects with no tier. A site's
          check warns of a quota on a VF resource that no network gives.
        - site_check - has the options ``preview``, ``role_variables``, ``tags``,
          ``skip_tags``, ``only_pools``, ``prune`` and ``rules``, and returns ``differences``,
          ``leftovers`` and what those options produce.
        - site_plan - ``platform`` and ``worker_machine_set`` give the manifests of
          a standalone cluster.
        - site_report - the report has the OpenShift version, the networks, each pool's
          node configuration, each node's hypervisor and each drifted field, and the
          new features' results. The last passing report is kept beside a failed or
          a partial one. The module returns ``unproven``.
        - sriov_config - ``purge`` also removes the collection's policies and attachments
          for networks that are not listed, so a teardown removes the operator after
          a network has left the site. ``injector_match_condition`` sets the feature
          gate ``resourceInjectorMatchCondition``.
        - workload - a workload may run on a pool that the site does not manage, may
          consist of custom objects alone, and may bring the CRD of its own objects.
          ``testpmd`` takes ``startup_probe`` and ``capabilities``.
        - workload, workload_check - a ConfigMap, Secret, key, claim, attachment,
          account or class that a pod needs and nobody has is named before any write,
          and an SCTP port on a pool that does not load the module is warned of. A
          wait ends early, with the server's reason, if a controller cannot create
          its pod.
      release_summary: 'This release adds standalone OpenShift as a second platform.
        It deploys Helm charts, configures the nodes'' operating

        system, checks a site against the telco core reference design, and measures
        latency and packet forwarding. It can import

        a cluster that you have, and prune what has left a site. A deploy prints less
        and is faster, and you can test your own

        playbooks on the collection''s lab. The manual has been rewritten, and starts
        at ``docs/README.md``.


        Site files, reports and ownership records of 1.0.0 are read as they are. No
        module, option, return value or role has gone,

        and the upgrade rolls no pool. To upgrade, install the collection with its
        new dependencies, install its

        ``requirements.txt`` again, and apply ``docs/examples/rbac.yml`` again if
        you use it. Then run ``deploy_cnf.yml`` with

        ``--check --diff``, which writes nothing and shows what is now refused or
        warned of. "What to Do When You Upgrade" has the

        details. If 1.0.0 created networks for you, read the entry on those first.


        Nothing has yet run on real OpenShift. The README says what has run on real
        services, and what on simulators.

        '
      security_fixes:
        - A kubeconfig's ``as``, ``as-uid``, ``as-groups`` and ``as-user-extra`` are
          sent. They were ignored, so requests had the full rights of the login.
        - On ansible-core 2.22, a kubeconfig or a cloud that is given in place no
          longer reaches the system log.
        - Raw ``pods``, a miswritten Secret and a password in a broken ``secure.yaml``
          stay out of logs and messages.
    fragments:
      - release.yml
    modules:
      - description: Measure latency and packet forwarding on the nodes of tuned pools
        name: acceptance
        namespace: ''
      - description: Describe a cluster and its cloud as a site file
        name: site_import
        namespace: ''
      - description: Remove what this collection made for a cluster and its site no
          longer has
        name: site_prune
        namespace: ''
      - description: Render the workloads' Helm charts and kustomizations
        name: workload_render
        namespace: ''
    objects:
      role:
        - description: Measure latency and packet forwarding on the nodes of tuned
            pools
          name: acceptance
          namespace: null
        - description: Remove what a site no longer has
          name: prune
          namespace: null
        - description: Save a cluster and its cloud as a site file
          name: site_import
          namespace: null
    release_date: '2026-12-29'
