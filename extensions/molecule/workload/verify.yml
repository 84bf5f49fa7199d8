---
- name: Read the guest
  hosts: localhost
  gather_facts: false
  tasks:
    - name: One Guaranteed pod runs in the pool
      ansible.builtin.assert:
        that:
          - pods | map(attribute='status.phase') | list == ['Running']
          - pods[0].status.qosClass == 'Guaranteed'
          - pods[0].spec.nodeName is match('demo-work')
      vars:
        pods: "{{ query('kubernetes.core.k8s', kind='Pod', namespace='core', kubeconfig=lookup('env', 'LAB_GUEST_KUBECONFIG')) }}"
