---
- name: Set and show the utilization of a Pacemaker cluster
  hosts: "{{ pacemaker_utilization_group | default('all') }}"
  gather_facts: false
  become: "{{ pacemaker_utilization_cib_file | default('') is falsy }}"
  roles:
    - cnf.tuning.pacemaker_utilization
