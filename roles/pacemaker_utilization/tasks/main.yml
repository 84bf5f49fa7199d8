---
- name: Refuse a misspelt variable
  ansible.builtin.fail:
    msg: "{{ query('cnf.tuning._misspelt', 'pacemaker_utilization') | join(' ') }}"
  when: query('cnf.tuning._misspelt', 'pacemaker_utilization') | length > 0

- name: Act for the cluster, on one of its hosts
  vars:
    _pacemaker_utilization_turn: >-
      {{ inventory_hostname | cnf.tuning._pacemaker_turn(
           play_hosts=ansible_play_hosts_all,
           alive=ansible_play_hosts,
           hostvars=hostvars,
           members=pacemaker_utilization_hosts,
           from_facts=pacemaker_utilization_from_facts,
           settings=[pacemaker_utilization_nodes, pacemaker_utilization_resources,
                     pacemaker_utilization_strategy, pacemaker_utilization_cpu_factor]) }}
  block:
    - name: Read the host's CPUs, memory and names
      ansible.builtin.setup:
        gather_subset: ["!all", "!min", hardware, platform]
        filter: [ansible_processor_vcpus, ansible_memtotal_mb, ansible_nodename, ansible_hostname, ansible_fqdn]
      register: _pacemaker_utilization_facts
      when: _pacemaker_utilization_turn.gives_facts

    - name: Note them for the host that writes
      ansible.builtin.set_fact:
        _pacemaker_utilization_host:
          name: "{{ inventory_hostname }}"
          node: "{{ pacemaker_utilization_node_name }}"
          facts: "{{ _pacemaker_utilization_facts.ansible_facts }}"
          reserved: "{{ pacemaker_utilization_reserved }}"
      when: _pacemaker_utilization_turn.gives_facts

    - name: Set the utilization
      cnf.tuning.pacemaker_utilization:
        cib_file: "{{ pacemaker_utilization_cib_file or omit }}"
        hosts: "{{ _pacemaker_utilization_turn.hosts }}"
        nodes: "{{ pacemaker_utilization_nodes }}"
        resources: "{{ pacemaker_utilization_resources }}"
        placement_strategy: "{{ pacemaker_utilization_strategy or omit }}"
        cpu_factor: "{{ omit if pacemaker_utilization_cpu_factor in [none, ''] else pacemaker_utilization_cpu_factor }}"
        manage_agents: "{{ pacemaker_utilization_manage_agents }}"
        allow_disruption: "{{ pacemaker_utilization_allow_disruption }}"
        timeout: "{{ pacemaker_utilization_timeout }}"
      register: _pacemaker_utilization_set
      when: _pacemaker_utilization_turn.writes

    - name: Read the utilization
      cnf.tuning.pacemaker_utilization_info:
        cib_file: "{{ pacemaker_utilization_cib_file or omit }}"
      register: _pacemaker_utilization_read
      when: _pacemaker_utilization_turn.reads

    - name: Show the capacity
      ansible.builtin.debug:
        msg: "{{ _pacemaker_utilization_set.table | default(_pacemaker_utilization_read.table) }}"
      when: _pacemaker_utilization_set.table is defined or _pacemaker_utilization_read.table is defined
