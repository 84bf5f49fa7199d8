---
- name: Read the cluster
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Both workers run the pool's config, and have two CPUs less
      vars:
        pool: "{{ lookup('kubernetes.core.k8s', api_version='machineconfiguration.openshift.io/v1', kind='MachineConfigPool', resource_name='edge') }}"
        nodes: "{{ query('kubernetes.core.k8s', kind='Node', label_selector='node-role.kubernetes.io/edge,zone=edge') }}"
      ansible.builtin.assert:
        that:
          - not pool.spec.paused
          - nodes | map(attribute='status.allocatable.cpu') == ['6', '6']
          - nodes | map(attribute='metadata.annotations') | map('dict2items') | flatten | selectattr('key', 'search', '/currentConfig')
            | map(attribute='value') | unique == [pool.spec.configuration.name]
