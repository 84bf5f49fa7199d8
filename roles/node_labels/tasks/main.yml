---
- name: Refuse a misspelt variable
  ansible.builtin.fail:
    msg: "{{ query('cnf.tuning._misspelt', 'node_labels') | join(' ') }}"
  when: query('cnf.tuning._misspelt', 'node_labels') | length > 0

- name: Converge the labels of the pools and their nodes
  cnf.tuning.node_labels:
    hosted_cluster: "{{ node_labels_cluster or omit }}"
    pools: "{{ node_labels_pools }}"
    labels: "{{ node_labels_labels }}"
    state: "{{ node_labels_state }}"
  register: node_labels_result
