---
- name: Read the servers
  hosts: localhost
  gather_facts: false
  vars:
    guest: "{{ lookup('ansible.builtin.env', 'LAB_GUEST_KUBECONFIG') }}"
    pools: >-
      {{ query('kubernetes.core.k8s', api_version='hypershift.openshift.io/v1beta1', kind='NodePool',
               namespace='clusters', resource_name='demo-sriov') }}
    nodes: "{{ query('kubernetes.core.k8s', kind='Node', label_selector='hypershift.openshift.io/nodePool=demo-sriov', kubeconfig=guest) }}"
    policies: "{{ query('kubernetes.core.k8s', api_version='sriovnetwork.openshift.io/v1', kind='SriovNetworkNodePolicy', kubeconfig=guest) }}"
    attachments: "{{ query('kubernetes.core.k8s', api_version='k8s.cni.cncf.io/v1', kind='NetworkAttachmentDefinition', kubeconfig=guest) }}"
  tasks:
    - name: The policy has the UUID of the pool's port, the VF is allocatable and the attachment names it
      ansible.builtin.assert:
        that:
          - policies[0].spec.nicSelector.netFilter == 'openstack/NetworkID:' ~ pools[0].spec.platform.openstack.additionalPorts[0].network.id
          - nodes[0].status.allocatable['openshift.io/n3'] == '1'
          - attachments[0].metadata.annotations['k8s.v1.cni.cncf.io/resourceName'] == 'openshift.io/n3'
