---
- name: Render the charts and kustomizations
  cnf.tuning.workload_render:
    hosted_cluster: "{{ workload_cluster | default(cnf_cluster) | default(omit, true) }}"
    workloads: "{{ _cnf_entries }}"
  vars:
    _cnf_entries: "{{ workload_entries | default(cnf_workloads) | default([], true) }}"
  register: _cnf_render
  no_log: true
  ignore_errors: true  # no_log would hide the reason, so the task that takes the result reports it
  when:
    - _cnf_purpose != 'teardown'
    - _cnf_entries | select('mapping') | map('list') | flatten | intersect(['helm', 'kustomize']) | length > 0
  tags: [workloads]

- name: Check the site against the cloud and the clusters
  cnf.tuning._site_start:
    hosted_cluster: "{{ cnf_cluster | default(omit, true) }}"
    openstack: "{{ cnf_openstack | default(omit, true) }}"
    networks: "{{ cnf_networks | default([], true) }}"
    pools: "{{ cnf_pools | default([], true) }}"
    sriov: "{{ cnf_sriov | default({}, true) }}"
    projects: "{{ cnf_projects | default([], true) }}"
    resource_override: "{{ cnf_resource_override | default({}, true) }}"
    workloads: "{{ cnf_workloads | default([], true) }}"
    acceptance: "{{ cnf_acceptance | default(omit, true) }}"
    rules: "{{ cnf_rules | default(omit, true) }}"
    prune: "{{ cnf_prune | default(false, true) }}"
    rendered: "{{ _cnf_render.rendered | default(omit) }}"
    site_timeout: "{{ cnf_timeout | default(0) }}"
    allow_disruption: "{{ cnf_allow_disruption | default(false, true) }}"
    variables: "{{ query('ansible.builtin.varnames', '(?i)^(cnf|cfn|ncf)') }}"
    role_variables: "{{ lookup('cnf.tuning._role_variables', *_cnf_roles) }}"
    only_pools: "{{ cnf_only_pools if cnf_only_pools | default(none) is not none else omit }}"
    lock_timeout: "{{ cnf_lock_timeout | default(0) }}"
    report: "{{ _cnf_report }}"
    purpose: "{{ _cnf_purpose }}"
    preview: "{{ _cnf_purpose != 'verify' }}"
  vars:
    _cnf_show: [summary, closing]
  register: preflight_result
  # A refusal goes into the report, and fails the cluster at the end. So does a variable that cannot be templated.
  failed_when: false
  ignore_errors: true
  tags: [always] # the module decides what the other tags leave to do
