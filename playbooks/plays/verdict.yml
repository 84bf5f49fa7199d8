---
# A play of its own: Ansible stops a run when every host of a serial batch fails, and the other clusters should go on.
- name: Verdict
  hosts: "{{ cnf_hosts | default('localhost' if cnf_cluster is defined or not groups.all else 'all') }}"
  gather_facts: false
  tasks:
    - name: Fail if the cluster did not pass
      ansible.builtin.fail:
        msg: "{{ _cnf_failure.message | default('The site did not pass. The summary above has the findings.', true) }}"
      when: _cnf_failure | length > 0 or report_result.status | default('') == 'failed'
