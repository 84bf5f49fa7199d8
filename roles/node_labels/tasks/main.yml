---
- name: Converge the labels of the pools and their nodes
  cnf.tuning.node_labels:
    hosted_cluster: "{{ node_labels_cluster or omit }}"
    pools: "{{ node_labels_pools }}"
    labels: "{{ node_labels_labels }}"
    state: "{{ node_labels_state }}"
  register: node_labels_result
