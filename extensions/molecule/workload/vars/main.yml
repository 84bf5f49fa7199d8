---
cnf_cluster: {name: demo}
cnf_pools:
  - name: demo-work
    replicas: 1
    flavor: {name: m1.work, vcpus: 8, ram: 16384, disk: 100, threads_per_core: 2}
    profile: {reserved_count: 2}
cnf_workloads:
  - name: upf
    namespace: core
    pool: demo-work
    definition:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: upf}
      spec:
        selector:
          matchLabels: {app: upf}
        template:
          metadata:
            labels: {app: upf}
          spec:
            containers:
              - name: upf
                image: upf
                resources:
                  limits: {cpu: 2, memory: 1Gi}
