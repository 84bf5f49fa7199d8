# yaml-language-server: $schema=../site.schema.json
---
# One project of each tier. See docs/how-to/set-quota-tiers.md.
cnf_cluster: {name: demo, namespace: clusters}
cnf_projects:
  - namespace: sandbox
    tier: free
    best_effort_pods: 5
    hard: {services: 2, persistentvolumeclaims: 0}
  - namespace: shop
    tier: paid
    hard: {limits.cpu: 16, limits.memory: 32Gi, requests.storage: 100Gi, count/deployments.apps: 20}
    defaults: {cpu: 500m, memory: 512Mi}
    max: {cpu: 4, memory: 8Gi}
    short_lived:
      max_deadline_seconds: 3600
      hard: {limits.cpu: 4, limits.memory: 8Gi}
  - namespace: research
    tier: mixed
    best_effort_pods: 20
    hard: {limits.cpu: 8, limits.memory: 16Gi}
  - namespace: upf
    tier: cnf
    hard: {limits.cpu: 16, limits.memory: 16Gi, requests.hugepages-1Gi: 16Gi, requests.openshift.io/n3: 4}
    defaults: {cpu: 2, memory: 1Gi}
