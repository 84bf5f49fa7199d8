---
- name: Run the playbook under test
  ansible.builtin.import_playbook: ../../playbook.yml
