---
node_labels_cluster: "{{ cnf_cluster | default({}, true) }}"
node_labels_labels:
  feature.node.kubernetes.io/network-sriov.capable: "true"
node_labels_state: present
