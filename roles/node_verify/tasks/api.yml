---
- name: Read what the nodes should look like
  ansible.builtin.import_tasks: plans.yml

- name: Verify the nodes through the API
  cnf.tuning.node_verify:
    source: api
    hosted_cluster: "{{ node_verify_cluster or omit }}"
    node_selector: "{{ node_verify_node_selector }}"
    pools: "{{ _node_verify_plans }}"
    profile: "{{ node_verify_expected.profile | default(omit) }}"
    kernel_args: "{{ node_verify_expected.kernel_args | default(omit) }}"
    kubelet: "{{ node_verify_expected.kubelet | default(omit) }}"
    topology: "{{ node_verify_expected.topology | default(omit) }}"
    ignore_irqs: "{{ node_verify_ignore_irqs }}"
  register: _node_verify_run
  failed_when: false # Ansible would print every node's facts in place of the table
