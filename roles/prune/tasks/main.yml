---
- name: Refuse a misspelt variable
  ansible.builtin.fail:
    msg: "{{ query('cnf.tuning._misspelt', 'prune') | join(' ') }}"
  when: query('cnf.tuning._misspelt', 'prune') | length > 0

- name: Render the charts and kustomizations
  cnf.tuning.workload_render:
    hosted_cluster: "{{ prune_cluster or omit }}"
    workloads: "{{ cnf_workloads }}"
  register: _prune_render
  no_log: true
  ignore_errors: true  # no_log would hide the reason, so the task that takes the result reports it
  when: cnf_workloads | default([], true) | select('mapping') | map('list') | flatten | intersect(['helm', 'kustomize']) | length > 0

- name: Converge
  ansible.builtin.import_tasks: converge.yml
