---
- name: Read what the nodes should look like
  when: not node_verify_expected
  delegate_to: "{{ 'localhost' if node_verify_source == 'ssh' else inventory_hostname }}"
  become: false
  block:
    - name: Work out the pools' plans
      cnf.tuning.pool_info:
        hosted_cluster: "{{ node_verify_cluster or omit }}"
        openstack: "{{ node_verify_openstack or omit }}"
        networks: "{{ node_verify_networks }}"
        pools: "{{ node_verify_pools }}"
      when: not node_verify_plans
      register: _node_verify_planned

    - name: Read the host's Node and pods
      cnf.tuning.node_info:
        hosted_cluster: "{{ node_verify_cluster or omit }}"
        name: "{{ node_verify_node_name }}"
      when: node_verify_source == 'ssh'
      register: _node_verify_known

- name: Verify the nodes
  cnf.tuning.node_verify:
    source: "{{ 'files' if node_verify_source == 'ssh' else 'api' }}"
    hosted_cluster: "{{ node_verify_source == 'api' and node_verify_cluster or omit }}"
    node_selector: "{{ node_verify_source == 'api' and node_verify_node_selector or omit }}"
    node: "{{ _node_verify_known.node | default(omit) }}"
    pods: "{{ _node_verify_known.pods | default(omit) }}"
    pools: "{{ omit if node_verify_expected else _node_verify_planned.pools | default(node_verify_plans) }}"
    profile: "{{ node_verify_expected.profile | default(omit) }}"
    kernel_args: "{{ node_verify_expected.kernel_args | default(omit) }}"
    kubelet: "{{ node_verify_expected.kubelet | default(omit) }}"
    topology: "{{ node_verify_expected.topology | default(omit) }}"
    ignore_irqs: "{{ node_verify_ignore_irqs }}"
  register: _node_verify_run
  failed_when: false # Ansible would print every node's facts in place of the table

- name: Keep the result
  ansible.builtin.set_fact:
    node_verify_result: "{{ _node_verify_empty | combine(_node_verify_run, {'failed': not _node_verify_run.passed | default(false)}) }}"
  vars:
    _node_verify_empty: {passed: false, nodes: [], findings: [], table: ["{{ _node_verify_run.msg | default('') }}"]}

- name: Show the findings
  ansible.builtin.debug:
    msg: "{{ node_verify_result.table }}"

- name: Fail on the findings
  ansible.builtin.fail:
    msg: "{{ node_verify_result.msg }}"
  when: node_verify_fail | bool and node_verify_result is failed
