---
- name: Refuse a misspelt variable
  ansible.builtin.fail:
    msg: "{{ query('cnf.tuning._misspelt', 'quota_policy') | join(' ') }}"
  when: query('cnf.tuning._misspelt', 'quota_policy') | length > 0

- name: Converge
  ansible.builtin.import_tasks: converge.yml
