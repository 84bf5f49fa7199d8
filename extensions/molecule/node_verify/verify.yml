---
- name: Verify the pool against a plan that it does not follow
  hosts: localhost
  gather_facts: false
  vars_files: [vars/pools.yml]
  roles:
    - role: cnf.tuning.node_verify
      node_verify_fail: false
      node_verify_plans:
        - {name: verified, replicas: 2, kubelet: {cpuManagerPolicy: static, reservedSystemCPUs: "3"}}
  post_tasks:
    - name: The findings name the server's node, its reserved CPUs and the pool's size
      ansible.builtin.assert:
        that:
          - node_verify_result is failed
          - node_verify_result.findings | map(attribute='check') | list == ['pool_size', 'kubelet.reservedSystemCPUs']
          - node_verify_result.findings[1].found == '0-1'
          - node_verify_result.findings[1].node == nodes[0].metadata.name
      vars:
        nodes: "{{ query('kubernetes.core.k8s', kind='Node', label_selector='tier=cnf', kubeconfig=lookup('env', 'LAB_GUEST_KUBECONFIG')) }}"
