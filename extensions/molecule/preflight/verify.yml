---
- name: Read the servers
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Look for the network
      openstack.cloud.networks_info:
        cloud: admin
        name: n3
      register: found

    - name: Nothing was made
      ansible.builtin.assert:
        that:
          - found.networks == []
          - query('kubernetes.core.k8s', api_version='hypershift.openshift.io/v1beta1', kind='NodePool', namespace='clusters')
            | map(attribute='metadata.name') == ['demo']
