---
- name: Refuse a misspelt variable
  ansible.builtin.fail:
    msg: "{{ query('cnf.tuning._misspelt', 'openstack_network') | join(' ') }}"
  when: query('cnf.tuning._misspelt', 'openstack_network') | length > 0

- name: Converge
  ansible.builtin.import_tasks: converge.yml
