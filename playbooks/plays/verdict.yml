---
# A play of its own: Ansible stops a run when every host of a serial batch fails, and the other clusters should go on.
- name: Verdict
  hosts: "{{ cnf_hosts | default('localhost' if cnf_cluster is defined or not groups.all else 'all') }}"
  gather_facts: false
  tags: [always]
  tasks:
    - name: Fail if the cluster did not pass, or is not proven
      ansible.builtin.fail:
        msg: >-
          {{ 'The site did not pass. The summary above has the findings.' if _cnf_failed | bool
             else 'The site is not proven. The summary above says what could not be checked.' }}
      vars:
        _cnf_failed: "{{ _cnf_failure | length > 0 or report_result.status | default('') == 'failed' }}"
      when: _cnf_failed | bool or (_cnf_purpose in ['verify', 'accept'] and report_result.unproven | default([]) | length > 0)
