---
- name: Ask the server
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Send the manifests as a dry run
      kubernetes.core.k8s:
        definition: "{{ query('ansible.builtin.file', *files) | map('from_yaml') }}"
        apply: true
        server_side_apply: {field_manager: molecule}
      vars:
        files: "{{ query('ansible.builtin.fileglob', lookup('ansible.builtin.env', 'MOLECULE_EPHEMERAL_DIRECTORY') ~ '/demo/*.yaml') }}"
      check_mode: true
      register: sent

    - name: The server accepted both, and kept the pool's reference to its profile
      vars:
        objects: "{{ sent.result.results | map(attribute='result') | sort(attribute='kind') }}"
      ansible.builtin.assert:
        that:
          - objects | map(attribute='kind') == ['ConfigMap', 'NodePool']
          - objects | selectattr('metadata.uid', 'defined') | length == 2
          - objects[1].spec.tuningConfig | map(attribute='name') == [objects[0].metadata.name]

    - name: Upstream's schema gave the pool its defaults
      ansible.builtin.assert:
        that: (sent.result.results | map(attribute='result') | selectattr('kind', '==', 'NodePool') | first).spec.arch == 'amd64'
      when: query('ansible.builtin.fileglob', playbook_dir ~ '/../../../../shared/crds/nodepools*.yaml') | length > 0
