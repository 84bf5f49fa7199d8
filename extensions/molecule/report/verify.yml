---
- name: Read the report
  hosts: localhost
  gather_facts: false
  vars:
    stem: "{{ lookup('env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}/reports/clusters_demo_deploy"
    document: "{{ lookup('file', stem ~ '.json') | from_json }}"
  tasks:
    - name: It has the failure and what the guest said, and claims nothing else
      ansible.builtin.assert:
        that:
          - document.status == 'failed'
          - document.findings | map(attribute='message') | list == ['No valid host', 'Has no quota']
          - document.sections.nodes.status == document.sections.drift.status == 'not_checked'
          - "'No valid host' in lookup('file', stem ~ '.html')"
          - "'<failure message=\"No valid host\"' in lookup('file', stem ~ '.xml')"
