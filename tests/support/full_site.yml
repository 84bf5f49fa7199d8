---
# A valid site that has every mapping of the site file, so that a test can put any key in its place.
cnf_cluster: {name: demo}
cnf_openstack: {cloud: tenant}
cnf_networks:
  - name: n3
    physical_network: sriov0
    vlan: 103
    cidr: 198.51.100.0/24
    allocation_pools: [{start: 198.51.100.10, end: 198.51.100.20}]
    ipv6:
      cidr: 2001:db8::/64
      allocation_pools: [{start: "2001:db8::10", end: "2001:db8::20"}]
    attachments: [{namespace: cnf}]
cnf_pools:
  - name: edge
    replicas: 2
    networks: [n3]
    flavor: {name: nfv, vcpus: 8, ram: 16384, disk: 100, aggregate: {name: nfv, hosts: [compute-0]}}
    rollout: {max_surge: 1, max_unavailable: 1}
    taints: [{key: example.com/edge}]
    profile:
      reserved_count: 2
      hugepages: [{size: 1G, count: 4}]
      user_level_networking: true
      net_devices: [{interface_name: ens5}]
    node_config:
      container_runtime:
        additionalLayerStores: [{path: /var/layers}]
        additionalImageStores: [{path: /var/images}]
        additionalArtifactStores: [{path: /var/artifacts}]
      manifests: [{keep: chrony}]
  - {name: plain, flavor: m1.large, autoscaling: {min: 1, max: 3}}
cnf_sriov:
  tolerations: [{operator: Exists}]
cnf_projects:
  - namespace: shop
    tier: paid
    min: {cpu: 10m}
    default_requests: {cpu: 100m}
    defaults: {cpu: 200m}
    max: {cpu: 2}
    max_ratio: {cpu: 4}
  - {namespace: research, tier: mixed, short_lived: {max_deadline_seconds: 60, best_effort_pods: 1}}
cnf_resource_override:
  memory_request_to_limit_percent: 25
  cpu_request_to_limit_percent: 25
  tolerations: [{key: example.com/edge}]
cnf_workloads:
  - {name: testpmd, namespace: cnf, pool: edge, testpmd: {network: n3}}
  - {name: app, namespace: apps, pool: plain, helm: {chart: app}, ready_when: [{kind: Pod, query: status.podIP}]}
cnf_rules:
  sets: [certsuite]
  waivers: [{rule: [pinned-exec-probes, container-requests], reason: A test site}]
cnf_acceptance:
  - {name: quiet, pool: edge, latency: {max_us: 20}}
  - {name: rate, pool: edge, forwarding: {network: n3, min_mpps: 5}}
pacemaker_utilization_nodes: [{name: node1, utilization: {cpu: 4}}]
pacemaker_utilization_resources: [{name: vm1, utilization: {cpu: 2}}]
