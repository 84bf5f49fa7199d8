# yaml-language-server: $schema=../site.schema.json
---
# The shop's pods are scheduled by a quarter of their limits. See docs/how-to/overcommit-projects.md.
cnf_cluster: {name: demo, namespace: clusters}
cnf_resource_override:
  memory_request_to_limit_percent: 25
  cpu_request_to_limit_percent: 25
  limit_cpu_to_memory_percent: 200
cnf_projects:
  - namespace: shop
    tier: paid
    overcommit: true
    hard: {limits.cpu: 16, limits.memory: 32Gi}
    defaults: {cpu: 500m, memory: 512Mi}
