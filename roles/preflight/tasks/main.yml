---
- name: Refuse a misspelt variable
  ansible.builtin.fail:
    msg: "{{ query('cnf.tuning._misspelt', 'preflight') | join(' ') }}"
  when: query('cnf.tuning._misspelt', 'preflight') | length > 0

- name: Render the charts and kustomizations
  cnf.tuning.workload_render:
    hosted_cluster: "{{ preflight_cluster or omit }}"
    workloads: "{{ preflight_workloads }}"
  register: _preflight_render
  no_log: true
  ignore_errors: true  # no_log would hide the reason, so the task that takes the result reports it
  when:
    - preflight_purpose != 'teardown'
    - preflight_workloads | select('mapping') | map('list') | flatten | intersect(['helm', 'kustomize']) | length > 0

- name: Check the site against the cloud and the clusters
  cnf.tuning.site_check:
    hosted_cluster: "{{ preflight_cluster or omit }}"
    openstack: "{{ preflight_openstack or omit }}"
    networks: "{{ preflight_networks }}"
    pools: "{{ preflight_pools }}"
    sriov: "{{ preflight_sriov }}"
    projects: "{{ preflight_projects }}"
    resource_override: "{{ preflight_resource_override }}"
    workloads: "{{ preflight_workloads }}"
    acceptance: "{{ cnf_acceptance | default(omit, true) }}"
    rules: "{{ cnf_rules | default(omit, true) }}"
    rendered: "{{ _preflight_render.rendered | default(omit) }}"
    site_timeout: "{{ cnf_timeout | default(0) }}"
    variables: "{{ query('ansible.builtin.varnames', '(?i)^(cnf|cfn|ncf)') }}"
    purpose: "{{ preflight_purpose }}"
    allow_disruption: "{{ preflight_allow_disruption }}"
  vars:
    _cnf_show: [summary]
  register: preflight_result
