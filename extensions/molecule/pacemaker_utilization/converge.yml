---
- name: Switch to the balanced strategy, in tenths of a CPU
  hosts: localhost
  gather_facts: false
  vars_files: [vars/paths.yml]
  environment: "{{ tools }}"
  vars:
    pacemaker_utilization_cib_file: "{{ cib_file }}"
  tasks:
    - name: Set the utilization
      ansible.builtin.import_role:
        name: cnf.tuning.pacemaker_utilization
      vars:
        pacemaker_utilization_strategy: balanced
        pacemaker_utilization_cpu_factor: 10
        pacemaker_utilization_nodes:
          - {name: node1, utilization: {cpu: 4}}
        pacemaker_utilization_resources:
          - {name: web, utilization: {cpu: 0.5}}

    - name: Use the role again, only to look
      ansible.builtin.import_role:
        name: cnf.tuning.pacemaker_utilization
