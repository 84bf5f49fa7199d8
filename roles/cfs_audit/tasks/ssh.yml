---
- name: Read the host's pods
  cnf.tuning.node_info:
    hosted_cluster: "{{ cfs_audit_cluster or omit }}"
    name: "{{ cfs_audit_node_name }}"
    namespaces: "{{ cfs_audit_namespaces }}"
  delegate_to: localhost
  become: false
  register: _cfs_audit_known

- name: Audit the host's CPU limits
  cnf.tuning.cfs_quota_check:
    pods: "{{ _cfs_audit_known.pods }}"
    kubelet_version: "{{ _cfs_audit_known.kubelet_version }}"
    containers_elsewhere: >-
      {{ ansible_play_hosts | difference([inventory_hostname]) | map('extract', hostvars)
         | map(attribute='_cfs_audit_known.running_containers', default=0) | sum }}
    namespaces: "{{ cfs_audit_namespaces }}"
    sample_seconds: "{{ cfs_audit_sample_seconds }}"
    fail_on: "{{ cfs_audit_fail_on }}"
  register: _cfs_audit_run
  failed_when: false # Ansible would print every container in place of the table
