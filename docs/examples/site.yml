# yaml-language-server: $schema=../site.schema.json
---
# One hosted cluster with a tuned pool, an SR-IOV network, a tenant and a workload.
# docs/reference/site-file.md has every key.
cnf_cluster:
  name: demo
  namespace: clusters

cnf_openstack:
  cloud: tenant
  admin_cloud: admin

cnf_networks:
  - name: n3
    kind: sriov
    physical_network: sriov0
    vlan: 103
    cidr: 198.51.100.0/24

cnf_pools:
  - name: demo-cnf
    replicas: 2
    networks: [n3]
    flavor:
      name: m1.xlarge.nfv
      vcpus: 8
      ram: 16384
      disk: 100
      threads_per_core: 2
    profile:
      reserved_count: 2
      hugepages:
        - {size: 1G, count: 4, node: 0}

cnf_projects:
  - namespace: cnf
    tier: cnf
    hard:
      requests.cpu: 8
      requests.memory: 16Gi
      requests.hugepages-1Gi: 8Gi
      requests.openshift.io/n3: 2

cnf_workloads:
  - name: testpmd
    namespace: cnf
    pool: demo-cnf
    testpmd:
      network: n3
