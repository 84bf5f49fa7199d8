# yaml-language-server: $schema=../site.schema.json
---
# A 5G core: a tainted user-plane pool for the UPF, a control-plane pool, and three tenants. The images are placeholders.
# It follows the telco core reference design and certsuite, except where cnf_rules says why not.
cnf_cluster:
  name: demo
  namespace: clusters

cnf_openstack:
  cloud: tenant
  admin_cloud: admin

cnf_rules:
  sets: [telco-core, certsuite]
  waivers:
    - rule: system-reserved-memory
      reason: 11Gi is sized for servers, and these VMs have 16 or 32 GiB
    - rule: realtime-hint
      subject: user-plane
      reason: The UPF polls its ports, and needs CPUs without timer ticks
    - rule: numa-aware-scheduler
      subject: user-plane
      reason: A node runs one UPF and nothing else, and that fits either NUMA node
    - rule: huge-pages
      subject: control-plane
      reason: Nothing on these nodes maps huge pages
    - rule: kdump
      reason: A VM that crashes is replaced, and its dump goes with its disk

cnf_sriov:
  approval: Manual
  injector_match_condition: true

cnf_networks:
  - name: n3 # to the radio network
    physical_network: sriov0
    vlan: 103
    cidr: 198.51.100.0/24
    attachments: [{namespace: user-plane}]
  - name: n6 # to the data network
    physical_network: sriov1
    vlan: 106
    cidr: 203.0.113.0/24
    attachments: [{namespace: user-plane}]
  - name: n9 # to other UPFs
    kind: dpdk
    physical_network: dpdk0
    vlan: 109
    cidr: 192.0.2.0/24
    attachments: [{namespace: user-plane}]

cnf_pools:
  - name: user-plane
    replicas: 2
    networks: [n3, n6, n9]
    taints:
      - {key: example.com/user-plane, effect: NoSchedule}
    flavor:
      name: 5g.user-plane
      vcpus: 16
      ram: 32768
      disk: 100
      threads_per_core: 2
      numa_nodes: 2
    profile:
      reserved_count: 4
      split_reserved_across_numa: true
      topology_policy: single-numa-node
      additional_kernel_args: [module_blacklist=irdma]
      hugepages:
        - {size: 1G, count: 4, node: 0}
        - {size: 1G, count: 4, node: 1}
    node_config:
      sysctls:
        net.core.rmem_max: 16777216
        net.core.wmem_max: 16777216

  - name: control-plane
    replicas: 2
    flavor:
      name: 5g.control-plane
      vcpus: 8
      ram: 16384
      disk: 100
      threads_per_core: 2
    profile:
      reserved_count: 2
      realtime_hint: false
      topology_policy: single-numa-node
    node_config:
      kernel_modules: [sctp] # the radio network reaches the AMF over SCTP
      sysctls:
        kernel.panic_on_unrecovered_nmi: 1
        net.core.netdev_max_backlog: 5000
      allowed_unsafe_sysctls: [net.ipv6.conf.all.accept_ra]

cnf_projects:
  - namespace: user-plane
    tier: cnf
    hard:
      requests.cpu: 12
      requests.memory: 12Gi
      requests.hugepages-1Gi: 6Gi
      requests.openshift.io/n3: 2
      requests.openshift.io/n6: 2
      requests.openshift.io/n9: 2
  - namespace: control-plane
    tier: paid
    hard: {requests.cpu: 8, requests.memory: 16Gi}
    defaults: {cpu: 500m, memory: 512Mi}
  - namespace: tools
    tier: free
    best_effort_pods: 5

cnf_workloads:
  - name: upf
    namespace: user-plane
    pool: user-plane
    definition:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: upf}
        spec:
          replicas: 2
          # Each replica holds a node's VFs, so an update has to stop one before it starts the next.
          strategy:
            rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
          selector:
            matchLabels: {app: upf}
          template:
            metadata:
              labels: {app: upf}
              annotations:
                k8s.v1.cni.cncf.io/networks: n3, n6, n9
                cpu-quota.crio.io: disable
                cpu-load-balancing.crio.io: disable
                irq-load-balancing.crio.io: disable
            spec:
              runtimeClassName: performance-user-plane
              containers:
                - name: upf
                  image: registry.example.com/5g/upf:1.4
                  resources:
                    limits:
                      cpu: 4
                      memory: 2Gi
                      hugepages-1Gi: 2Gi
                      openshift.io/n3: 1
                      openshift.io/n6: 1
                      openshift.io/n9: 1
                  volumeMounts:
                    - {name: pages, mountPath: /dev/hugepages}
              volumes:
                - name: pages
                  emptyDir: {medium: HugePages}
      - apiVersion: policy/v1
        kind: PodDisruptionBudget
        metadata: {name: upf}
        spec:
          maxUnavailable: 1
          selector:
            matchLabels: {app: upf}

  - name: amf
    namespace: control-plane
    pool: control-plane
    pinned: false
    definition:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: amf}
        spec:
          replicas: 2
          selector:
            matchLabels: {app: amf}
          template:
            metadata:
              labels: {app: amf}
            spec:
              containers:
                - name: amf
                  image: registry.example.com/5g/amf:1.4
                  ports:
                    - {name: ngap, containerPort: 38412, protocol: SCTP}
      - apiVersion: policy/v1
        kind: PodDisruptionBudget
        metadata: {name: amf}
        spec:
          maxUnavailable: 1
          selector:
            matchLabels: {app: amf}
