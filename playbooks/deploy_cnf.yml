---
- name: Deploy a site
  hosts: "{{ cnf_hosts | default('localhost' if cnf_cluster is defined or not groups.all else 'all') }}"
  serial: "{{ cnf_serial | default('100%') }}"
  # Clusters do not wait for each other. That strategy names a task only at its end, so a single cluster does without.
  strategy: "ansible.builtin.{{ 'host_pinned' if groups.all | length > 1 else 'linear' }}"
  connection: local
  gather_facts: false
  vars_files:
    - vars/controller.yml
    - vars/site.yml
  environment:
    CNF_TUNING_START_DIR: "{{ '.' | realpath }}"
    CNF_TUNING_LOCK: "{{ preflight_result.lock | default('') }}"
  tasks:
    - name: Start
      ansible.builtin.import_tasks: tasks/start.yml
      vars:
        _cnf_playbook: deploy

    - name: Check everything first
      ansible.builtin.import_tasks: tasks/preflight.yml

    - name: Deploy
      ansible.builtin.import_tasks: tasks/roles.yml

    - name: Finish
      ansible.builtin.import_tasks: tasks/finish.yml
      tags: [always]

- name: Fail the clusters that did not pass
  ansible.builtin.import_playbook: plays/verdict.yml
