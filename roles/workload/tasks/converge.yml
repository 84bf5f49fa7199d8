---
- name: Converge the workloads
  cnf.tuning.workload:
    hosted_cluster: "{{ workload_cluster or omit }}"
    workloads: "{{ workload_entries | cnf.tuning._only(_cnf_only.pools | default(none), 'pool') }}"
    rendered: "{{ _workload_rendered | default(_workload_render.rendered) | default(omit) }}"
    pools: "{{ workload_plans or _workload_planned.pools | default([]) }}"
    projects: "{{ workload_projects }}"
    state: "{{ workload_state }}"
    allow_disruption: "{{ workload_allow_disruption }}"
    timeout: "{{ workload_timeout }}"
  register: workload_result
