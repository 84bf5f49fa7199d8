---
- name: Read the servers
  hosts: localhost
  gather_facts: false
  vars:
    guest: "{{ lookup('ansible.builtin.env', 'LAB_GUEST_KUBECONFIG') }}"
  tasks:
    - name: The pool lists its config, and its node has the taint and one CPU less
      vars:
        pool: "{{ lookup('kubernetes.core.k8s',
          api_version='hypershift.openshift.io/v1beta1', kind='NodePool', namespace='clusters', resource_name='demo-static') }}"
        nodes: "{{ query('kubernetes.core.k8s', kind='Node', label_selector='hypershift.openshift.io/nodePool=demo-static', kubeconfig=guest) }}"
      ansible.builtin.assert:
        that:
          - pool.spec.config | map(attribute='name') == ['demo-static-kubelet']
          - nodes | map(attribute='status.allocatable.cpu') == ['3']
          - nodes[0].spec.taints | map(attribute='key') == ['dedicated']
