---
resource_override_cluster: "{{ cnf_cluster | default({}, true) }}"
resource_override_settings: "{{ cnf_resource_override | default({}, true) }}"
resource_override_projects: "{{ cnf_projects | default([], true) }}"
resource_override_state: present
resource_override_timeout: "{{ cnf_timeout | default(900) }}"
