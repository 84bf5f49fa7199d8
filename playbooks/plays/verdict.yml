---
# A play of its own: Ansible stops a run when every host of a serial batch fails, and the other clusters should go on.
- name: Verdict
  hosts: "{{ cnf_hosts | default('localhost' if cnf_cluster is defined or not groups.all else 'all') }}"
  gather_facts: false
  tags: [always]
  tasks:
    - name: Fail if the cluster did not pass
      ansible.builtin.fail:
        msg: The site did not pass. The summary above has the findings.
      when: _cnf_failure | length > 0 or report_result.status | default('') == 'failed'

    - name: Fail if a verification could not check something
      ansible.builtin.fail:
        msg: The site is not proven. The summary above says what could not be checked.
      when: _cnf_purpose in ['verify', 'accept'] and report_result.unproven | default([]) | length > 0
