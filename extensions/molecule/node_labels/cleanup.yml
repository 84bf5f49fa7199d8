---
- name: Take the labels off
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Use the role for a label of our own
      ansible.builtin.include_role:
        name: cnf.tuning.node_labels
      vars:
        node_labels_cluster: {name: demo}
        node_labels_pools: [demo]
        node_labels_state: absent
        node_labels_labels: {example.com/rack: 7}

    - name: Use the role for its default label
      ansible.builtin.import_role:
        name: cnf.tuning.node_labels
      vars:
        node_labels_cluster: {name: demo}
        node_labels_pools: [demo]
        node_labels_state: absent
