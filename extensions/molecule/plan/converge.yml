---
- name: Write the manifests of the example site
  hosts: localhost
  gather_facts: false
  vars_files: [../../../docs/examples/site.yml]
  roles:
    - role: cnf.tuning.plan
      vars:
        plan_manifest_dir: "{{ lookup('ansible.builtin.env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}"
        plan_pools: "{{ cnf_pools | map('combine', {'release_image': 'registry.invalid/ocp-release:4.20.0-x86_64'}) }}"
