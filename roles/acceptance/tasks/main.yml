---
- name: Refuse a misspelt variable
  ansible.builtin.fail:
    msg: "{{ query('cnf.tuning._misspelt', 'acceptance') | join(' ') }}"
  when: query('cnf.tuning._misspelt', 'acceptance') | length > 0

- name: Work out the pools' plans
  cnf.tuning.pool_info:
    hosted_cluster: "{{ acceptance_cluster or omit }}"
    openstack: "{{ acceptance_openstack or omit }}"
    networks: "{{ acceptance_networks }}"
    pools: "{{ acceptance_pools }}"
  when: not acceptance_plans
  register: _acceptance_planned

- name: Measure
  cnf.tuning.acceptance:
    hosted_cluster: "{{ acceptance_cluster or omit }}"
    tests: "{{ acceptance_tests }}"
    pools: "{{ acceptance_plans or _acceptance_planned.pools }}"
    baseline: "{{ (acceptance_baseline | expanduser | realpath) if acceptance_baseline else omit }}"
    timeout: "{{ cnf_timeout | default(omit) }}"
    fail_on_findings: "{{ acceptance_fail }}"
    variables: "{{ query('ansible.builtin.varnames', '(?i)^(cnf|cfn|ncf)') }}"
  register: acceptance_result
