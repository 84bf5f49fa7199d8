---
- name: Refuse a misspelt variable
  ansible.builtin.fail:
    msg: "{{ query('cnf.tuning._misspelt', 'resource_override') | join(' ') }}"
  when: query('cnf.tuning._misspelt', 'resource_override') | length > 0

- name: Converge
  ansible.builtin.import_tasks: converge.yml
