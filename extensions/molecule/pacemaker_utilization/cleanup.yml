---
- name: Remove what the scenario made
  hosts: localhost
  gather_facts: false
  vars_files: [vars/paths.yml]
  tasks:
    - name: Remove the CIB and the link to the tools
      ansible.builtin.file:
        path: "{{ item }}"
        state: absent
      loop: ["{{ cib_file }}", "{{ scratch }}/pacemaker-bin"]
