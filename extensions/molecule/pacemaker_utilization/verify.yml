---
- name: Ask Pacemaker's scheduler
  hosts: localhost
  gather_facts: false
  vars_files: [vars/paths.yml]
  environment: "{{ tools }}"
  tasks:
    - name: Simulate the next transition
      ansible.builtin.command:
        argv: [crm_simulate, --xml-file, "{{ cib_file }}", --run, --show-utilization]
      register: simulation
      changed_when: false

    - name: Both resources stay, and use 25 of 40 tenths
      ansible.builtin.assert:
        that:
          - "'Original: node1 capacity: cpu=40' in simulation.stdout"
          - "'Remaining: node1 capacity: cpu=15' in simulation.stdout"
          - "'Stop' not in simulation.stdout"
          - lookup('file', cib_file) is search('name="placement-strategy" value="balanced"')
