---
- name: Audit the CPU limits through the API
  cnf.tuning.cfs_quota_check:
    hosted_cluster: "{{ cfs_audit_cluster or omit }}"
    pools: "{{ cfs_audit_pools }}"
    node_selector: "{{ cfs_audit_node_selector }}"
    namespaces: "{{ cfs_audit_namespaces }}"
    sample_seconds: "{{ cfs_audit_sample_seconds }}"
    fail_on: "{{ cfs_audit_fail_on }}"
  register: _cfs_audit_run
  failed_when: false # Ansible would print every container in place of the table
