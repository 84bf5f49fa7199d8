---
_workload_diagnosed:
  cluster: "{{ workload_cluster }}"
  namespaces: "{{ workload_entries | map(attribute='namespace') | list }}"
