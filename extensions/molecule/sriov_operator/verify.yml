---
- name: Read the servers
  hosts: localhost
  gather_facts: false
  vars:
    guest: "{{ lookup('ansible.builtin.env', 'LAB_GUEST_KUBECONFIG') }}"
  tasks:
    - name: Read the network
      openstack.cloud.networks_info:
        cloud: tenant
        name: n3
      register: found

    - name: The policy has the network's UUID, the VF is allocatable and the attachment names it
      vars:
        policy: "{{ query('kubernetes.core.k8s', api_version='sriovnetwork.openshift.io/v1', kind='SriovNetworkNodePolicy', kubeconfig=guest) }}"
        nodes: "{{ query('kubernetes.core.k8s', kind='Node', label_selector='hypershift.openshift.io/nodePool=demo-sriov', kubeconfig=guest) }}"
        attachment: "{{ query('kubernetes.core.k8s', api_version='k8s.cni.cncf.io/v1', kind='NetworkAttachmentDefinition', kubeconfig=guest) }}"
      ansible.builtin.assert:
        that:
          - policy | map(attribute='spec.nicSelector.netFilter') == ['openstack/NetworkID:' ~ found.networks[0].id]
          - nodes[0].status.allocatable['openshift.io/n3'] == '1'
          - attachment[0].metadata.annotations['k8s.v1.cni.cncf.io/resourceName'] == 'openshift.io/n3'
