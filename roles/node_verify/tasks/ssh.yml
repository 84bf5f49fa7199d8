---
- name: Read what the host should look like
  ansible.builtin.import_tasks: plans.yml
  delegate_to: localhost

- name: Read the host's Node and pods
  cnf.tuning.node_info:
    hosted_cluster: "{{ node_verify_cluster or omit }}"
    name: "{{ node_verify_node_name }}"
  delegate_to: localhost
  become: false
  when: not node_verify_expected
  register: _node_verify_known

- name: Verify the host
  cnf.tuning.node_verify:
    source: files
    node: "{{ _node_verify_known.node | default(omit) }}"
    pods: "{{ _node_verify_known.pods | default(omit) }}"
    pools: "{{ _node_verify_plans }}"
    profile: "{{ node_verify_expected.profile | default(omit) }}"
    kernel_args: "{{ node_verify_expected.kernel_args | default(omit) }}"
    kubelet: "{{ node_verify_expected.kubelet | default(omit) }}"
    topology: "{{ node_verify_expected.topology | default(omit) }}"
    ignore_irqs: "{{ node_verify_ignore_irqs }}"
  register: _node_verify_run
  failed_when: false # Ansible would print every node's facts in place of the table
