---
- name: Converge the projects' quota tiers
  cnf.tuning.quota_policy:
    hosted_cluster: "{{ quota_policy_cluster or omit }}"
    projects: "{{ quota_policy_projects }}"
    prove: "{{ quota_policy_prove }}"
    state: "{{ quota_policy_state }}"
    timeout: "{{ quota_policy_timeout }}"
  register: quota_policy_result
