---
- name: Tear it down
  ansible.builtin.import_playbook: cnf.tuning.teardown_cnf
