---
- name: Deploy the example site
  ansible.builtin.import_playbook: cnf.tuning.deploy_cnf
