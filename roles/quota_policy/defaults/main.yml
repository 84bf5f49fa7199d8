---
quota_policy_cluster: "{{ cnf_cluster | default({}, true) }}"
quota_policy_projects: "{{ cnf_projects | default([], true) }}"
quota_policy_prove: false
quota_policy_state: present
quota_policy_timeout: "{{ cnf_timeout | default(300) }}"
