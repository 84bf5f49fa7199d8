---
- name: Refuse a misspelt variable
  ansible.builtin.fail:
    msg: "{{ query('cnf.tuning._misspelt', 'plan') | join(' ') }}"
  when: query('cnf.tuning._misspelt', 'plan') | length > 0

- name: Render the charts and kustomizations
  cnf.tuning.workload_render:
    offline: true
    release: "{{ plan_release or omit }}"
    workloads: "{{ plan_workloads }}"
  register: _plan_render
  no_log: true
  ignore_errors: true  # no_log would hide the reason, so the task that takes the result reports it
  when:
    - plan_workloads | select('mapping') | map('list') | flatten | intersect(['helm', 'kustomize']) | length > 0

- name: Plan the site
  cnf.tuning.site_plan:
    cluster_name: "{{ plan_cluster.name | default(omit) }}"
    cluster_namespace: "{{ plan_cluster.namespace | default(omit) }}"
    platform: "{{ plan_cluster.platform | default(omit) }}"
    worker_machine_set: "{{ plan_worker_machine_set or omit }}"
    networks: "{{ plan_networks }}"
    pools: "{{ plan_pools }}"
    sriov: "{{ plan_sriov }}"
    projects: "{{ plan_projects }}"
    resource_override: "{{ plan_resource_override }}"
    workloads: "{{ plan_workloads }}"
    rules: "{{ plan_rules }}"
    acceptance: "{{ cnf_acceptance | default(omit, true) }}"
    rendered: "{{ _plan_render.rendered | default(omit) }}"
    site_timeout: "{{ cnf_timeout | default(0) }}"
    variables: "{{ query('ansible.builtin.varnames', '(?i)^(cnf|cfn|ncf)') }}"
    release: "{{ plan_release or omit }}"
    dest: "{{ plan_manifest_dir or omit }}"
  vars:
    _cnf_show: [summary]
  register: plan_result
