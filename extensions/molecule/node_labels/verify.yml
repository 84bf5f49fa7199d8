---
- name: Read the servers
  hosts: localhost
  gather_facts: false
  vars:
    guest: "{{ lookup('ansible.builtin.env', 'LAB_GUEST_KUBECONFIG') }}"
  tasks:
    - name: The pool and its node have both labels
      vars:
        pool: "{{ lookup('kubernetes.core.k8s', api_version='hypershift.openshift.io/v1beta1', kind='NodePool', namespace='clusters', resource_name='demo') }}"
        both: example.com/rack=7,feature.node.kubernetes.io/network-sriov.capable=true
      ansible.builtin.assert:
        that:
          - pool.spec.nodeLabels['example.com/rack'] == '7'
          - pool.spec.nodeLabels['feature.node.kubernetes.io/network-sriov.capable'] == 'true'
          - query('kubernetes.core.k8s', kind='Node', label_selector=both, kubeconfig=guest) | length == 1
