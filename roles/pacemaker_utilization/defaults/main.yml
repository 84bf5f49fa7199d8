---
pacemaker_utilization_cib_file: ""
pacemaker_utilization_nodes: []
pacemaker_utilization_resources: []
pacemaker_utilization_strategy: ""
pacemaker_utilization_cpu_factor: null
pacemaker_utilization_from_facts: false
pacemaker_utilization_reserved: {}
pacemaker_utilization_node_name: ""
pacemaker_utilization_hosts: "{{ ansible_play_hosts_all }}"
pacemaker_utilization_manage_agents: true
pacemaker_utilization_allow_disruption: "{{ cnf_allow_disruption | default(false) }}"
pacemaker_utilization_timeout: "{{ cnf_timeout | default(600) }}"
