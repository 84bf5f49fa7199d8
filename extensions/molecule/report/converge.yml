---
- name: Report a run that failed
  hosts: localhost
  gather_facts: false
  roles:
    - role: cnf.tuning.report
      report_dir: "{{ lookup('env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}/reports"
      report_cluster: {name: demo}
      report_playbook: deploy
      report_projects: [{namespace: default}]
      report_nodes: {skipped: true}
      report_failure: {task: Pools, message: No valid host}
