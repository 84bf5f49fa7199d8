---
- name: Read the cluster
  hosts: localhost
  gather_facts: false
  vars:
    kubeconfig: "{{ lookup('ansible.builtin.env', 'LAB_GUEST_KUBECONFIG') }}"
  tasks:
    - name: Two nodes offer six CPUs and the huge pages, and the project may use them
      vars:
        nodes: "{{ query('kubernetes.core.k8s', kind='Node', label_selector='example.com/plane=user', kubeconfig=kubeconfig) }}"
        quotas: "{{ query('kubernetes.core.k8s', kind='ResourceQuota', namespace='user-plane', kubeconfig=kubeconfig) }}"
      ansible.builtin.assert:
        that:
          - nodes | map(attribute='status.allocatable.cpu') == ['6', '6']
          - nodes | map(attribute='status.allocatable.hugepages-1Gi') == ['4Gi', '4Gi']
          - (quotas | map(attribute='status.hard') | combine)['requests.hugepages-1Gi'] == '4Gi'
