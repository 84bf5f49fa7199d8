# yaml-language-server: $schema=../site.schema.json
---
# ansible-playbook -i INVENTORY cnf.tuning.pacemaker_utilization -e @docs/examples/pacemaker.yml
pacemaker_utilization_strategy: balanced
pacemaker_utilization_cpu_factor: 10
pacemaker_utilization_nodes:
  - {name: node1, utilization: {cpu: 4, hv_memory: 8192}}
  - {name: node2, utilization: {cpu: 4, hv_memory: 8192}}
pacemaker_utilization_resources:
  - {name: vm1, utilization: {cpu: 2, hv_memory: 4096}}
  - {name: web, utilization: {cpu: 0.5}}
