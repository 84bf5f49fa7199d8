---
_pacemaker_utilization_members: "{{ ansible_play_hosts_all | select('in', pacemaker_utilization_hosts) | list }}"
_pacemaker_utilization_alive: "{{ _pacemaker_utilization_members | select('in', ansible_play_hosts) | list }}"
# The last host acts for the cluster: under `serial`, all the others have given their facts by its turn.
_pacemaker_utilization_acts: "{{ [inventory_hostname] == _pacemaker_utilization_alive[-1:] }}"
_pacemaker_utilization_sets: >-
  {{ pacemaker_utilization_from_facts | bool
     or pacemaker_utilization_nodes | length > 0
     or pacemaker_utilization_resources | length > 0
     or pacemaker_utilization_strategy is truthy
     or pacemaker_utilization_cpu_factor not in [none, ''] }}
# A host that has failed is listed without facts, for the module to refuse.
_pacemaker_utilization_reports: >-
  {{ _pacemaker_utilization_alive | map('extract', hostvars) | selectattr('_pacemaker_utilization_host', 'defined')
     | map(attribute='_pacemaker_utilization_host') | list
     + dict(_pacemaker_utilization_members | reject('in', ansible_play_hosts) | product([{}]))
     | dict2items(key_name='name', value_name='facts') }}
