---
- name: Deploy a site
  hosts: "{{ cnf_hosts | default('localhost' if cnf_cluster is defined or not groups.all else 'all') }}"
  serial: "{{ cnf_serial | default('100%') }}"
  strategy: ansible.builtin.host_pinned
  connection: local
  gather_facts: false
  vars_files:
    - vars/controller.yml
    - vars/site.yml
  environment:
    CNF_TUNING_START_DIR: "{{ '.' | realpath }}"
    CNF_TUNING_LOCK: "{{ preflight_result.lock | default('') }}"
  tasks:
    - name: Start with no results
      ansible.builtin.import_tasks: tasks/start.yml
      vars:
        _cnf_playbook: deploy

    - name: Deploy
      tags: [always] # the preflight decides what the other tags leave to do
      block:
        - name: Check everything first
          ansible.builtin.import_tasks: tasks/preflight.yml

        - name: Run the roles that have work to do
          ansible.builtin.include_tasks: tasks/deploy.yml
          when: not ansible_check_mode and preflight_result.pending | length > 0
      rescue:
        - name: Keep the failure
          ansible.builtin.import_tasks: tasks/rescue.yml

    - name: Verify and report
      ansible.builtin.import_tasks: tasks/report.yml
      tags: [always]
      when: not ansible_check_mode or _cnf_failure | length > 0

- name: Fail the clusters that did not pass
  ansible.builtin.import_playbook: plays/verdict.yml
