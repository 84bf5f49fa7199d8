---
# The job of docs/examples/site.yml as a competent user would write it from stock modules: list forms, and a loop only
# where a module takes one thing at a time. It checks less than the collection does, and plans nothing.
- name: Deploy the example site with stock modules
  hosts: localhost
  gather_facts: false
  vars:
    pool: demo-cnf
    replicas: 2
    operator_namespace: openshift-sriov-network-operator
    guest: "{{ secret.resources[0].data.kubeconfig | b64decode | from_yaml }}"
    network_id: "{{ network.network.id }}"
    project_id: "{{ project.projects[0].id }}"
    profile:
      apiVersion: performance.openshift.io/v2
      kind: PerformanceProfile
      metadata: {name: "{{ pool }}"}
      spec:
        cpu: {reserved: 0-1, isolated: 2-7}
        hugepages: {defaultHugepagesSize: 1G, pages: [{size: 1G, count: 4, node: 0}]}
        nodeSelector: {hypershift.openshift.io/nodePool: "{{ pool }}"}
    resources: {cpu: "2", memory: 1Gi, hugepages-1Gi: 1Gi, openshift.io/n3: "1"}
  tasks:
    - name: Find the project
      openstack.cloud.project_info: {cloud: admin, name: tenant}
      register: project

    - name: Make the flavor
      openstack.cloud.compute_flavor:
        cloud: admin
        name: m1.xlarge.nfv
        vcpus: 8
        ram: 16384
        disk: 100
        is_public: false
        extra_specs: {"hw:cpu_policy": dedicated, "hw:cpu_threads": "2", "hw:mem_page_size": 1GB}

    - name: Open it to the project
      openstack.cloud.compute_flavor_access: {cloud: admin, name: m1.xlarge.nfv, project: "{{ project_id }}"}

    - name: Make the network
      openstack.cloud.network:
        cloud: admin
        name: n3
        project: "{{ project_id }}"  # Neutron lets only a network's owner turn off a port's security
        provider_network_type: vlan
        provider_physical_network: sriov0
        provider_segmentation_id: 103
        port_security_enabled: false
      register: network

    - name: Make its subnet
      openstack.cloud.subnet:
        cloud: admin
        name: n3
        network: n3
        project: "{{ project_id }}"
        cidr: 198.51.100.0/24
        disable_gateway_ip: true
        is_dhcp_enabled: false

    - name: Read the HostedCluster
      kubernetes.core.k8s_info: {api_version: hypershift.openshift.io/v1beta1, kind: HostedCluster, namespace: clusters, name: demo}
      register: hosted

    - name: Read the guest's kubeconfig
      kubernetes.core.k8s_info: {kind: Secret, namespace: clusters, name: "{{ hosted.resources[0].status.kubeconfig.name }}"}
      register: secret
      no_log: true

    - name: Write the profile and the pool
      kubernetes.core.k8s:
        namespace: clusters
        definition:
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ pool }}-tuning"}, data: {tuning: "{{ profile | to_nice_yaml }}"}}
          - apiVersion: hypershift.openshift.io/v1beta1
            kind: NodePool
            metadata: {name: "{{ pool }}"}
            spec:
              clusterName: demo
              replicas: "{{ replicas }}"
              release: "{{ hosted.resources[0].spec.release }}"
              management: {upgradeType: Replace}
              tuningConfig: [{name: "{{ pool }}-tuning"}]
              nodeLabels: {feature.node.kubernetes.io/network-sriov.capable: "true"}
              platform:
                type: OpenStack
                openstack:
                  flavor: m1.xlarge.nfv
                  additionalPorts: [{network: {id: "{{ network_id }}"}, vnicType: direct, portSecurityPolicy: Disabled}]

    - name: Wait for the pool
      kubernetes.core.k8s_info: {api_version: hypershift.openshift.io/v1beta1, kind: NodePool, namespace: clusters, name: "{{ pool }}"}
      register: state
      vars:
        holding: "{{ state.resources[0].status.conditions | default([]) | selectattr('status', 'eq', 'True') | map(attribute='type') }}"
      until: "'AllNodesHealthy' in holding and 'UpdatingConfig' not in holding and state.resources[0].status.replicas == replicas"
      retries: 100
      delay: 3

    - name: Subscribe to the SR-IOV operator
      kubernetes.core.k8s:
        kubeconfig: "{{ guest }}"
        definition:
          - {apiVersion: v1, kind: Namespace, metadata: {name: "{{ operator_namespace }}"}}
          - apiVersion: operators.coreos.com/v1
            kind: OperatorGroup
            metadata: {name: sriov-network-operators, namespace: "{{ operator_namespace }}"}
            spec: {targetNamespaces: ["{{ operator_namespace }}"]}
          - apiVersion: operators.coreos.com/v1alpha1
            kind: Subscription
            metadata: {name: sriov-network-operator, namespace: "{{ operator_namespace }}"}
            spec:
              name: sriov-network-operator
              channel: stable
              source: redhat-operators
              sourceNamespace: openshift-marketplace
              config: {nodeSelector: {node-role.kubernetes.io/worker: ""}}

    - name: Wait for the operator
      kubernetes.core.k8s_info:
        kubeconfig: "{{ guest }}"
        api_version: operators.coreos.com/v1alpha1
        kind: ClusterServiceVersion
        namespace: "{{ operator_namespace }}"
      register: versions
      until: "'Succeeded' in versions.resources | map(attribute='status.phase', default='')"
      retries: 100
      delay: 3

    - name: Write its config and the policy
      kubernetes.core.k8s:
        kubeconfig: "{{ guest }}"
        namespace: "{{ operator_namespace }}"
        definition:
          - {apiVersion: sriovnetwork.openshift.io/v1, kind: SriovOperatorConfig, metadata: {name: default}, spec: {logLevel: 2}}
          - apiVersion: sriovnetwork.openshift.io/v1
            kind: SriovNetworkNodePolicy
            metadata: {name: n3}
            spec:
              resourceName: n3
              deviceType: vfio-pci
              numVfs: 1
              nicSelector: {netFilter: "openstack/NetworkID:{{ network_id }}"}
              nodeSelector: {feature.node.kubernetes.io/network-sriov.capable: "true"}

    - name: Wait for the VFs
      kubernetes.core.k8s_info: {kubeconfig: "{{ guest }}", kind: Node, label_selectors: ["hypershift.openshift.io/nodePool={{ pool }}"]}
      register: nodes
      until: nodes.resources | map(attribute='status.allocatable') | map('dict2items') | flatten
        | selectattr('key', 'eq', 'openshift.io/n3') | map(attribute='value') == ['1'] * replicas
      retries: 100
      delay: 3

    - name: Write the project and the workload
      kubernetes.core.k8s:
        kubeconfig: "{{ guest }}"
        wait: true
        definition:
          - {apiVersion: v1, kind: Namespace, metadata: {name: cnf, labels: {pod-security.kubernetes.io/enforce: privileged}}}
          - apiVersion: v1
            kind: ResourceQuota
            metadata: {name: cnf, namespace: cnf}
            spec: {hard: {requests.cpu: "8", requests.memory: 16Gi, requests.hugepages-1Gi: 8Gi, requests.openshift.io/n3: "2"}}
          - {apiVersion: v1, kind: ServiceAccount, metadata: {name: testpmd, namespace: cnf}}
          - apiVersion: v1
            kind: Pod
            metadata: {name: testpmd, namespace: cnf}
            spec:
              serviceAccountName: testpmd
              runtimeClassName: performance-{{ pool }}
              containers: [{name: testpmd, image: registry.invalid/dpdk, resources: {limits: "{{ resources }}"}}]

    # The simulated kubelets do not speak the protocol of k8s_exec, so no node is read. That favours this playbook.
    - name: Check what the Nodes advertise
      ansible.builtin.assert:
        that:
          - nodes.resources | map(attribute='status.allocatable.cpu') == ['6'] * replicas
          - nodes.resources | map(attribute='status.allocatable.hugepages-1Gi') == ['4Gi'] * replicas
