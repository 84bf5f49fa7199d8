---
- name: Read the servers
  hosts: localhost
  gather_facts: false
  vars:
    guest: "{{ lookup('ansible.builtin.env', 'LAB_GUEST_KUBECONFIG') }}"
  tasks:
    - name: List the pool's servers
      openstack.cloud.server_info:
        cloud: tenant
        name: demo-cnf-*
      register: found

    - name: Two servers are nodes with six CPUs, four pages and a VF for pods, and the workload runs on one
      vars:
        nodes: "{{ query('kubernetes.core.k8s', kind='Node', label_selector='hypershift.openshift.io/nodePool=demo-cnf', kubeconfig=guest) }}"
        pod: "{{ lookup('kubernetes.core.k8s', kind='Pod', namespace='cnf', resource_name='testpmd', kubeconfig=guest) }}"
        allocatable: "{{ nodes | map(attribute='status.allocatable') }}"
      ansible.builtin.assert:
        that:
          - found.servers | map(attribute='name') | sort == nodes | map(attribute='metadata.name') | sort
          - allocatable | map(attribute='cpu') == ['6', '6']
          - allocatable | map(attribute='hugepages-1Gi') == ['4Gi', '4Gi']
          - allocatable | map('dict2items') | flatten | selectattr('key', 'eq', 'openshift.io/n3') | map(attribute='value') == ['1', '1']
          - pod.status.phase == 'Running'
          - pod.spec.nodeName in nodes | map(attribute='metadata.name')
