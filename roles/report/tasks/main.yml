---
- name: Refuse a misspelt variable
  ansible.builtin.fail:
    msg: "{{ query('cnf.tuning._misspelt', 'report') | join(' ') }}"
  when: query('cnf.tuning._misspelt', 'report') | length > 0

- name: Write the report
  cnf.tuning.site_report:
    dir: "{{ report_dir | expanduser | realpath }}"
    prefix: "{{ report_prefix or omit }}"
    playbook: "{{ report_playbook }}"
    hosted_cluster: "{{ report_cluster }}"
    plans: "{{ report_plans or [] }}"
    nodes: "{{ report_nodes }}"
    cfs: "{{ report_cfs }}"
    workloads: "{{ report_workloads }}"
    drift: "{{ report_drift }}"
    projects: "{{ report_projects }}"
    failure: "{{ report_failure }}"
    rules: "{{ report_rules }}"
    acceptance: "{{ report_acceptance }}"
    leftovers: "{{ report_leftovers }}"
    hypervisors: "{{ report_hypervisors }}"
    left_out: "{{ report_left_out or [] }}"
    retry_timeout: 3
  vars:
    _cnf_show: [summary]
  register: report_result
