---
- name: Remove the report
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Remove its folder
      ansible.builtin.file:
        path: "{{ lookup('env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}/reports"
        state: absent
