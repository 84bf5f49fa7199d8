---
- name: Refuse a misspelt variable
  ansible.builtin.fail:
    msg: "{{ query('cnf.tuning._misspelt', 'resource_override') | join(' ') }}"
  when: query('cnf.tuning._misspelt', 'resource_override') | length > 0

- name: Converge the override, its operator and the opt-ins
  cnf.tuning.cluster_resource_override:
    hosted_cluster: "{{ resource_override_cluster or omit }}"
    projects: "{{ resource_override_projects }}"
    memory_request_to_limit_percent: "{{ resource_override_settings.memory_request_to_limit_percent | default(omit) }}"
    limit_cpu_to_memory_percent: "{{ resource_override_settings.limit_cpu_to_memory_percent | default(omit) }}"
    cpu_request_to_limit_percent: "{{ resource_override_settings.cpu_request_to_limit_percent | default(omit) }}"
    cpu_request_to_request_percent: "{{ resource_override_settings.cpu_request_to_request_percent | default(omit) }}"
    opt_in: "{{ resource_override_settings.opt_in | default(omit) }}"
    opt_out: "{{ resource_override_settings.opt_out | default(omit) }}"
    adopt: "{{ resource_override_settings.adopt | default(omit) }}"
    replicas: "{{ resource_override_settings.replicas | default(omit) }}"
    node_selector: "{{ resource_override_settings.node_selector | default(omit) }}"
    tolerations: "{{ resource_override_settings.tolerations | default(omit) }}"
    namespace: "{{ resource_override_settings.namespace | default(omit) }}"
    catalog: "{{ resource_override_settings.catalog | default(omit) }}"
    catalog_namespace: "{{ resource_override_settings.catalog_namespace | default(omit) }}"
    catalog_image: "{{ resource_override_settings.catalog_image | default(omit) }}"
    channel: "{{ resource_override_settings.channel | default(omit) }}"
    starting_csv: "{{ resource_override_settings.starting_csv | default(omit) }}"
    approval: "{{ resource_override_settings.approval | default(omit) }}"
    state: "{{ resource_override_state }}"
    timeout: "{{ resource_override_timeout }}"
  register: resource_override_result
  when: resource_override_settings | length > 0 or resource_override_state == "absent"
