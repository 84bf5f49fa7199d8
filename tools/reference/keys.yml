---
# The description of each key of a site, in Markdown. A key that has keys of its own has its description under ".".
# The generator adds the type, the choices, the range and the default that the parser's spec has, so leave those out.
# A key that is an option of a module or a role takes its description from there. Name it here only to replace that
# text, or to add to it: $module stands for it.

cnf_cluster:
  .: The cluster that the site describes.
  name: The cluster's name. On the `hosted` platform, this is the HostedCluster's name.
  platform: >-
    A `hosted` cluster is a HyperShift HostedCluster on OpenStack. A `standalone` cluster has a control plane of its own,
    and the connection addresses that cluster itself.
  kubeconfig: >-
    The kubeconfig of the management cluster, or of a standalone cluster, as a path or a mapping. Without it, the
    `K8S_AUTH_*` variables are used, and then `KUBECONFIG`. A guest is always reached with the HostedCluster's own kubeconfig.
  context: The context to use in that kubeconfig.

cnf_openstack:
  .: The logins for OpenStack. A site with only bare-metal nodes needs none.
  admin_cloud: $module Flavors and networks are then only checked.

cnf_networks:
  .: >-
    The networks that pools can attach. An entry with `physical_network` defines a provider network and its subnet. An entry
    without it refers to a network that exists, and takes no `vlan`, `mtu` or subnet.
  name: The Neutron network's name, of at most 200 characters. A network can be renamed in place.
  id: The UUID of an existing network whose name is not unique.
  kind: An `sriov` network gives nodes a `direct` port, and a `dpdk` network gives them a virtio port on OVS-DPDK.
  physical_network: Neutron's name for the physical network.
  vlan: The VLAN id. Without it, the network is flat.
  mtu: The network's MTU, which must be at least 1280 for IPv6. Without it, Neutron chooses.
  port_security: >-
    Whether Neutron filters the nodes' ports. The default is `false` for a network that the site defines, and otherwise the
    network's own setting. A network of another project needs `true`. A change replaces the pool's nodes.
  cidr: >-
    The subnet, which is required to define a network. An overlap with another network of the same pool, or with the cluster's
    machine, pod or service network, gives a warning. With `dhcp`, an overlap with the last three is refused for a pool that
    has no nodes.
  gateway: >-
    The subnet's gateway. By default it has none. With both a gateway and `dhcp`, a VF gets a default route, and the device
    plugin skips it.
  dhcp: &dhcp Whether Neutron serves DHCP on the subnet. The default is `false`.
  allocation_pools: &allocation_pools
    .: The ranges of addresses that ports may get. Without it, Neutron chooses them.
    start: The first address of the range.
    end: The last address of the range.
  ipv6:
    .: The second subnet of a dual-stack network. For IPv6 alone, give that subnet as the network's own `cidr`.
    cidr: The IPv6 subnet.
    gateway: The subnet's gateway. By default it has none.
    dhcp: *dhcp
    allocation_pools: *allocation_pools
  nic: The kind of NIC behind the ports. The default is `intel`, or `virtio` for a `dpdk` network.
  device_type: The driver that the SR-IOV policy binds. The default is `vfio-pci`, or `netdevice` for a Mellanox NIC.
  rdma: Whether the policy turns RDMA on, which needs `netdevice`. The default is `true` only for a Mellanox NIC.
  resource_name: >-
    Pods request a port as `openshift.io/<resource_name>`. The default is the network's name, with `_` for characters other than
    letters and digits. It has at most 63 characters.
  attachments:
    .: The NetworkAttachmentDefinitions to make for this network.
    namespace: The namespace of the pods that use it. It is created if it is missing.
    name: >-
      The name that a pod gives in `k8s.v1.cni.cncf.io/networks`. The default is the resource name, in lower case and with `-`
      for `_`.
    ipam: The CNI's IPAM settings. By default it has none. Addresses outside the network's `cidr` give a warning.

cnf_pools:
  .: >-
    The pools of nodes. A pool of new machines has a `flavor`, and either `replicas` or `autoscaling`. On a standalone cluster, a
    pool can have `nodes` instead. If you take `image`, `release_image`, `availability_zone`, `auto_repair` or
    `node_drain_timeout` out of the site, the pool keeps the value that it has. A standalone cluster ignores `release_image`,
    `upgrade_type`, `auto_repair` and `node_drain_timeout`, with a warning.
  name: The name of the NodePool, or of the MachineConfigPool on a standalone cluster.
  replicas: The number of nodes.
  autoscaling:
    .: The bounds for the cluster autoscaler, in place of `replicas`. A standalone cluster needs a ClusterAutoscaler of its own.
    min: The fewest nodes.
    max: The most nodes, which cannot be below `min`.
  flavor:
    .: >-
      The nodes' Nova flavor. Give the name of one that exists, or define one with at least `name`, `vcpus`, `ram` and `disk`.
      Pools can share a flavor. Define it in one pool, and give its name in the others.
    name: The flavor's name.
    vcpus: The number of vCPUs.
    ram: The memory, in MiB.
    disk: The root disk, in GiB.
    dedicated: Whether each vCPU has a host CPU to itself. It sets `hw:cpu_policy`. The default is `true`.
    page_size: >-
      The size of the host's pages behind the server's memory. It sets `hw:mem_page_size`. The default is `1GB`. `1G` and `2M`
      are respelt for Nova, and `small` turns huge pages off.
    numa_nodes: The number of NUMA nodes. It sets `hw:numa_nodes`. Without it, Nova chooses.
    threads_per_core: >-
      The threads of each core. It sets `hw:cpu_threads`. Set it to the hosts' value. Without it, the server cannot see which vCPUs
      are siblings, so a reserved and an isolated vCPU may share a core.
    sockets: The number of sockets. It sets `hw:cpu_sockets`. Without it, Nova chooses.
    emulator_threads: Where QEMU's own threads run. It sets `hw:emulator_threads_policy`. Without it, Nova chooses.
    extra_specs: Any other extra specs, each with one value.
    public: Whether every project can use the flavor. The default is `false`. A private flavor is opened to the cluster's project.
    aggregate:
      .: A host aggregate for the servers. The flavor gets the extra specs that select its metadata.
      name: The aggregate's name.
      hosts: The compute hosts that belong to the aggregate.
      metadata: 'The metadata that the flavor selects. The default is `<name>: "true"`.'
  nodes: >-
    The nodes of a standalone cluster that make up the pool, as a list of names or a mapping of labels. Such a pool takes no
    `flavor`, `replicas`, `autoscaling`, `image`, `availability_zone` or `server_group_policy`. A node reboots when it joins or
    leaves.
  rollout:
    .: >-
      The pace at which nodes are replaced or rebooted. A pool without it keeps the numbers that it has. A NodePool with the
      strategy `OnDelete` cannot have it.
    max_surge: >-
      How many servers are added before old ones go. With 0 a rollout needs no spare room in the cloud, but the pool runs short
      meanwhile, and a pool of one node is down. It has no effect on an `InPlace` pool. A standalone cluster replaces one machine
      at a time, and with 1 tunes the new one before the old one goes.
    max_unavailable: >-
      In a `Replace` pool, how many nodes may be missing. The default there is 0, or 1 with no surge, and the two numbers cannot both
      be 0. In an `InPlace` pool or on a standalone cluster, how many nodes reboot at once, which is at least 1. A standalone pool
      keeps its own number by default, which is 1 at first.
  networks: Names from `cnf_networks`. Each gives every node a port, so a name that is given twice gives two.
  profile:
    .: >-
      The pool's PerformanceProfile, which selects only the pool's nodes. The keys are options of the module `perfprofile`. A field
      that you do not set is left out, so the API's default holds.
    name: The profile's name. The default is the imported profile's name, and then the pool's. Give each pool's profile its own.
    release: >-
      The OpenShift release to plan for offline, in quotes, such as `"4.20"`. The cluster's own release and `cnf_release` take
      precedence.
    split_reserved_across_numa: $module With SMT, each NUMA node must get a core.
    node_selector: >-
      The one label by which the profile selects nodes. The default is the imported one, and then the pool's own. On a hosted
      cluster the whole pool is tuned, and this only confines the pods of the profile's RuntimeClass.
  node_config:
    .: >-
      What the nodes need besides CPUs and huge pages. It works with or without a `profile`, and taking a key out undoes it. A change
      that rolls the pool needs `cnf_allow_disruption`.
    sysctls: The nodes' sysctls, with their values. They go into the pool's Tuned patch, and a change applies with no rollout.
    kernel_modules: >-
      The kernel modules to load at boot, through a MachineConfig. For `sctp`, the operating system's ban is lifted too. A change
      rolls the pool.
    allowed_unsafe_sysctls: >-
      The unsafe sysctls that the kubelet lets pods set. Only `net.*`, `fs.mqueue.*`, `kernel.shm*`, `kernel.msg*` and `kernel.sem`
      can be allowed. They go into the profile's kubelet settings, or into a KubeletConfig if there is no profile. A change rolls
      the pool.
    kdump: >-
      Whether a MachineConfig enables `kdump.service`. It adds `crashkernel=512M` unless the profile or a manifest has a
      `crashkernel`. A change rolls the pool.
    container_runtime:
      .: CRI-O's settings, which go into a ContainerRuntimeConfig. A change rolls the pool.
      defaultRuntime: The OCI runtime. RHEL 10 has no `runc`.
      pidsLimit: The most processes in a container. It must be 0, or at least 20.
      logLevel: How much CRI-O logs.
      logSizeMax: The largest size of a container's log, such as `50Mi`. It must be more than 8 KiB, or negative for no limit.
      overlaySize: The largest size of a container's writable layer, such as `10Gi`.
      additionalLayerStores: &stores
        .: More places in which CRI-O looks for image layers.
        path: The store's folder on the node.
      additionalImageStores: {<<: *stores, .: More places in which CRI-O looks for images.}
      additionalArtifactStores: {<<: *stores, .: More places in which CRI-O looks for OCI artifacts.}
    manifests:
      .: >-
        Your own MachineConfigs, Tuneds and ContainerRuntimeConfigs, up to 100 objects for a pool. Each entry has exactly one of
        `src`, `definition` and `keep`. A change rolls the pool, except in a Tuned that has no effect on kernel arguments.
      src: A YAML or JSON file of at most 1 MiB with such objects, or with ConfigMaps that hold them.
      definition: The same as `src`, given as text, a mapping or a list.
      keep: >-
        The name of an object that the pool has, which then stays as it is stored. `import_cnf.yml` writes this key. It cannot be
        planned offline.
  labels: >-
    Labels for the pool's present and future nodes. A pool with networks also gets
    `feature.node.kubernetes.io/network-sriov.capable` and `network.cnf.tuning/<resource_name>`.
  taints:
    .: Taints for the pool's present and future nodes.
    key: The taint's key.
    value: The taint's value.
    effect: What the taint does to a pod that does not tolerate it.
  image: The name of the Glance image to boot. The default is the release's RHCOS, or the workers' image on a standalone cluster.
  release_image: >-
    The pull spec of the pool's OpenShift release. A new pool gets the cluster's by default. Setting this key is the only way in
    which a run upgrades a pool.
  availability_zone: The Nova availability zone of the servers. Without it, a new pool gets the platform's default.
  server_group_policy: >-
    The policy of the pool's server group, on a standalone cluster only. The default is the workers' policy, and the machine API's
    own default is `soft-anti-affinity`. It needs `cnf_openstack`, and cannot change while the pool has servers. With
    `anti-affinity` each server needs a host of its own, also during a surge.
  upgrade_type: Whether a change replaces the nodes or reboots them in place. The default is `Replace`. It cannot change later.
  auto_repair: Whether HyperShift replaces unhealthy nodes. Without it, a new pool gets HyperShift's default.
  node_drain_timeout: How long the drain of a node may take, such as `30m`. Without it, a new pool gets HyperShift's default.
  adopt: Whether to take over a pool that was made by hand.
  allow_degraded_tuned: Whether a degraded TuneD profile gives only a warning.
  allow_over_quota: Whether a lack of room in the cloud gives only a warning.

cnf_sriov:
  .: How the SR-IOV operator is installed and configured.
  namespace: The namespace in which the operator runs.
  starting_csv: >-
    The whole name of the ClusterServiceVersion to install, on which the operator stays under manual approval. The default is the
    channel's newest. A run names a waiting upgrade as `operator.upgrade`. Set this key to that name to take it.
  tolerations: &tolerations
    .: The tolerations of the operator's own pod. On a hosted cluster, its two webhooks tolerate no taint whatever this says.
    key: The taint's key. It is required unless the operator is `Exists`.
    operator: Whether the taint must have `value`, or only exist. The default is `Equal`.
    value: The taint's value.
    effect: The effect to tolerate. Without it, every effect is tolerated.
    tolerationSeconds: How long the pod may stay on a node with a `NoExecute` taint.
  disable_drain: >-
    Whether the operator changes a node without draining it. A cluster with one worker needs this, since its drain may never end.
    A new install gets `false`.
  enable_injector: Whether the webhook that adds resource requests to pods runs. A new install gets `true`.
  enable_webhook: Whether the webhook that checks policies runs. A new install gets `true`.
  injector_match_condition: >-
    The feature gate `resourceInjectorMatchCondition`. With it, a pod that names a network is refused while the injector is down,
    so it cannot start without its VFs. By default the gate stays as the cluster has it, as all other gates do.
  log_level: How much the operator logs. A new install gets 2.

cnf_projects:
  .: The tenants' namespaces, with their quota tiers.
  namespace: >-
    The project's namespace. It is created if it is missing. The platform's own, such as `kube-system` and `openshift-*`, are
    refused.
  tier: >-
    `free` admits only BestEffort pods. `paid` admits only Burstable and Guaranteed pods, with defaults and maxima. `mixed` admits
    all three classes, and has no defaults. `cnf` is like `paid`, but is never overcommitted.
  best_effort_pods: How many BestEffort pods a `free` or `mixed` project may run. The default is 10.
  hard: >-
    The quota, under ResourceQuota's keys. `pods`, `requests.cpu`, `limits.cpu`, `requests.memory` and `limits.memory` cap the pods
    that are not BestEffort. Keys such as `services`, `secrets`, `persistentvolumeclaims` and `count/deployments.apps` cap objects.
    `requests.storage`, `gold.storageclass.storage.k8s.io/requests.storage` and `requests.ephemeral-storage` cap storage. Huge
    pages (`requests.hugepages-1Gi`), VFs and other devices (`requests.openshift.io/n3`) and device classes
    (`nic.deviceclass.resource.k8s.io/devices`) are refused unless they are named here, also in a `cnf` project. A `free` project
    takes no CPU, memory or huge pages.
  min: &pair
    .: The smallest requests of a container in a `paid` or `cnf` project. The defaults are 1m and 1Mi.
    cpu: The amount of CPU, such as `500m`.
    memory: The amount of memory, such as `1Gi`.
  default_requests:
    <<: *pair
    .: The requests of a container that states none, in a `paid` or `cnf` project. They default to the limits.
  defaults:
    <<: *pair
    .: The limits of a container that states none, in a `paid` or `cnf` project.
  max:
    <<: *pair
    .: >-
      The largest limits of a container, and of a pod's own `spec.resources`, in any tier but `free`. Without `defaults`, a `paid` or
      `cnf` project also uses them as the default limits.
  max_ratio:
    .: The largest ratio of a container's limit to its request, in a `paid` or `cnf` project.
    cpu: The ratio for CPU, which is 1 or more.
    memory: The ratio for memory, which is 1 or more.
  short_lived:
    .: >-
      An allowance of their own for pods whose spec has `activeDeadlineSeconds`. A Job's deadline does not count. Give `hard`,
      `best_effort_pods` or both. A QoS class that has no allowance here stays under the project's own quota.
    max_deadline_seconds: >-
      The longest deadline that a pod may have. OpenShift gives builds 604,800 seconds and DeploymentConfig rollouts 21,600, so a
      lower value refuses those pods and gives a warning.
    best_effort_pods: How many short-lived BestEffort pods a `free` or `mixed` project may run.
    hard: The quota of short-lived pods, on pods, CPU and memory only. It must cap CPU and memory if the project's own quota does.
  overcommit: >-
    Whether the project opts in to `cnf_resource_override`, which a `cnf` project cannot. Leaving the key out undoes an earlier
    `true`, and keeps an opt-in that was made elsewhere.

cnf_resource_override:
  .: >-
    The ClusterResourceOverride, which overcommits the namespaces that opt in. It rewrites each container of a new pod in the order
    of the four percentages below. Give at least one. A step that is left out is off.
  tolerations: {<<: *tolerations, .: $module}

cnf_workloads:
  .: >-
    The workloads, which are applied once their nodes and projects are ready. Each has exactly one of `src`, `definition`,
    `testpmd`, `helm` and `kustomize`. It must have a pod, a pod template, a custom object or a CRD.
  name: The workload's name, which is unique in the site.
  namespace: The workload's namespace. It is created if it is missing.
  pool: The pool on which the pods run. It can also be a pool that the site does not manage, if that has a node.
  src: >-
    YAML or JSON files of manifests, with at most 1 MiB in a file and 500 objects in all. Ansible does not evaluate their content.
    In a playbook of your own, a relative path starts from that playbook's folder.
  definition: A manifest, a list of manifests, or their YAML text, with at most 500 objects. Ansible evaluates Jinja in it.
  testpmd:
    .: >-
      Generates a privileged DPDK testpmd pod. Give `network` or `networks`. The whole namespace is labelled for privileged pod
      security until the workload is removed.
    network: The network of the pool from which the pod takes a VF.
    networks: Several networks of the pool. A name that is given twice takes two VFs.
    cpus: The pod's CPUs. One runs testpmd, and one for each port forwards. The default is 2, or one whole core if that is more.
    memory: The pod's memory, besides huge pages.
    hugepages: The pod's huge pages, as an amount of memory. It is rounded up to whole pages.
    hugepage_size: &hugepage_size The size of those pages. The default is the pool's largest.
    image: The pod's image. It needs `sh`, `sed`, the core utilities, and `dpdk-testpmd` or `testpmd`.
    forward_mode: What testpmd does with packets.
    attachments: The NetworkAttachmentDefinitions to attach. By default, a Mellanox network's own in the pod's namespace is attached.
    eal_args: &eal_args More arguments for DPDK's EAL, which come before `--`.
    args: More arguments for testpmd, which come after `--`.
    startup_probe: >-
      Whether an exec probe holds the pod back until its ports have started. With `false` the pod has no exec probe, as certsuite
      demands, and is Ready before its ports are.
    capabilities: Capabilities besides `IPC_LOCK` and `SYS_ADMIN`, such as `SYS_NICE`.
  helm:
    .: A Helm chart. It needs `helm` 3 or 4 on the controller's `PATH`. What it renders may have 16 MiB and 2000 objects.
    chart: A folder, a `.tgz` file, an `oci://` reference, a name in `repository`, or `REPO/NAME` after `helm repo add`.
    repository: The URL of a chart repository. For one with a login, use `helm repo add` or `helm registry login`.
    version: The chart's version. Without it the newest is used, so a deploy upgrades whenever the repository has a newer chart.
    release: What the chart sees as `.Release.Name`. The default is the workload's name.
    values: The chart's values, which override all of `values_files`. Ansible evaluates Jinja in them.
    values_files: Files of values, of which later ones override earlier ones. Ansible does not evaluate their content.
    plain_http: Whether to reach an OCI registry without TLS.
    wait: >-
      Whether post-install and post-upgrade hooks wait until the pods are ready. Set `false` if the pods need those hooks in order
      to become ready.
  kustomize: >-
    The folder of a kustomization. It needs `kustomize` or `kubectl` on the controller. What it renders may have 16 MiB and 2000
    objects.
  pinned: >-
    Whether containers must get exclusive CPUs. Give `true`, `false`, or a list of the containers' names. The default is `true` in a
    pool that has a profile. `true` covers each container whose CPU request and limit are the same whole number. In a pod with
    CRI-O's annotations, or if no container asks in that way, it covers the container with the most CPU.
  ready_when:
    .: >-
      Conditions that the workload's objects must meet before it counts as ready. For a custom object they take the place of its
      `Ready` condition. A built-in kind must meet them besides its own rule.
    kind: The kind of the objects.
    name: The name of one object. Without it, the condition applies to each of the workload's objects of that kind.
    query: >-
      A JMESPath expression over the live object, such as `status.phase == 'Serving'`. Write text in single quotes and numbers in
      backticks. It needs the Python package `jmespath`.

cnf_rules:
  .: The design rules that the site is held to. They are off unless you choose them.
  sets: The sets of rules to follow.
  waivers:
    .: The rules that the site may break. A waiver that matches nothing gives a warning.
    rule: The names of the rules.
    subject: A pool's name, a workload's name, `sriov` or `site`. Without it, the waiver covers every subject.
    reason: Why the rule does not hold. It is shown in the summary, the report's page and JUnit.

cnf_acceptance:
  .: >-
    The tests that `accept_cnf.yml` runs. A plan and a deploy check these entries, and run none. Each has either `latency` or
    `forwarding`.
  name: The test's name.
  pool: The pool of the site to test.
  nodes: The names of the nodes to test. The default is all nodes of the pool.
  sample: How many nodes to test, in place of `nodes`. The first by name that have room are taken.
  latency:
    .: Measures latency on the nodes. Give `max_us`, `pass_when` or both.
    seconds: &seconds How long to measure, which is a week at most.
    pass_when: >-
      A JMESPath expression that must be true of each node's figures. They are `max_us`, `avg_us`, `min_us`, `worst_cpu`, `cpus`,
      `samples`, `seconds`, `kernel`, `realtime`, `per_cpu` and `histogram`. Each entry of `per_cpu` has `cpu`, `min_us`, `avg_us`
      and `max_us`. Each entry of `histogram` has `us` and `count`, and 1024 there also stands for all that is slower.
    cpus: The CPUs of each pod, in whole cores. The default is two cores. The first runs the tool's main thread, and the rest are measured.
    memory: &memory The memory of each pod.
    args: &args More arguments for the program.
    tool: The program that measures. `cyclictest` is meant for a real-time kernel.
    max_us: The slowest sample that passes, in microseconds.
    priority: The real-time priority, or 0 for none. The default is 1 for oslat and 95 for cyclictest. A pod of one core needs 0.
    image: &image Any image with `sh`, `sed`, `grep`, the core utilities and the program. It is pulled with the cluster's global pull secret.
  forwarding:
    .: >-
      Measures packet forwarding between pairs of nodes with testpmd. Give `network` or `vdev`, and at least one of `min_mpps`,
      `max_loss` and `pass_when`.
    seconds: *seconds
    pass_when: >-
      A JMESPath expression that must be true of each pair's figures. They are `mpps`, `sent`, `received`, `lost`, `loss`,
      `generator` and `forwarder`. The last two each have `sent`, `received`, `missed`, `receive_errors`, `send_errors` and
      `no_buffer`.
    cpus: The CPUs of each pod, in whole cores. The default is two CPUs.
    memory: *memory
    args: *args
    network: The network of the pool from which each pod takes one VF.
    hugepages: The huge pages of each pod, as an amount of memory. With `vdev`, 0 runs without any.
    hugepage_size: *hugepage_size
    image: *image
    eal_args: *eal_args
    vdev: A virtual device of DPDK, such as `net_af_packet0,iface=eth0`, in place of `network`. It must join the two pods on layer 2.
    mode: In a closed loop, `in_flight` packets go back and forth. In an open loop, the generator sends as fast as it can.
    capped: Whether you have capped the rate of the VFs, so that an open loop's loss can be judged.
    in_flight: The number of packets in a closed loop, which is a multiple of 32.
    frame_bytes: The size of a frame with its checksum, in bytes.
    min_mpps: The lowest rate that passes, in millions of packets a second.
    max_loss: The share of packets that may be lost, written as `0`, `0.0001` or `0.01%`. In an open loop it needs `capped`.

cnf_acceptance_baseline: The JSON report of an earlier run of `accept_cnf.yml`, with which each result is compared.
cnf_allow_disruption: >-
  Whether a run may replace or reboot nodes, or stop what runs on them. Pass it with `-e` for one run, and keep it out of the file.
cnf_only_pools: The pools to which a run is confined, with their flavors, networks, SR-IOV policies and workloads. The default is all.
cnf_prune: Whether a deploy removes what earlier runs made and the site no longer has.
cnf_timeout: >-
  The seconds that each wait may take. With 0 a wait looks once and does not wait. All pools share one wait, of 7200 seconds by
  default. The other waits are shorter.
cnf_lock_timeout: The seconds to wait for another run that holds the cluster's lock. With 0, a second run fails at once.
cnf_report_dir: The folder for the reports.
cnf_manifest_dir: A folder in which `plan_cnf.yml` writes the pools' manifests for GitOps, under the cluster's name.
cnf_release: The OpenShift version for which `plan_cnf.yml` plans profiles and renders charts. Write it in quotes, such as `"4.20"`.
cnf_worker_machine_set: A file with a standalone cluster's MachineSets, on which `plan_cnf.yml` models the pools' own.
cnf_site_file: >-
  The file that `import_cnf.yml` writes. In a fleet, give each host its own, such as `host_vars/{{ inventory_hostname }}.yml`. A file
  that exists and differs is replaced only with `site_import_overwrite: true`.
cnf_hosts: >-
  The playbooks' host pattern. The default is `all`, or `localhost` if `cnf_cluster` comes from `-e` or there is no inventory. Pass it
  with `-e` if the inventory has other hosts too.
cnf_serial: How many clusters of a fleet are in one batch. As for Ansible's `serial`, pass a count, a percentage or a list of them with `-e`.

pacemaker_utilization_group: The host pattern of the playbook `pacemaker_utilization.yml`. The default is `all`.
pacemaker_utilization_nodes:
  .: $module
  name: The node's name in the cluster. It may be a remote or guest node.
  utilization: &utilization The attributes, with their amounts. `null` removes an attribute, and one that is left out stays.
pacemaker_utilization_resources:
  .: $module
  name: The name of a primitive or a template. The name of a clone or bundle stands for the primitive in it.
  utilization: *utilization
