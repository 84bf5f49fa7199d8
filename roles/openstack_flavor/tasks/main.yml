---
- name: Refuse a misspelt variable
  ansible.builtin.fail:
    msg: "{{ query('cnf.tuning._misspelt', 'openstack_flavor') | join(' ') }}"
  when: query('cnf.tuning._misspelt', 'openstack_flavor') | length > 0

- name: Converge
  ansible.builtin.import_tasks: converge.yml
