---
- name: Make the CIB of a cluster whose resources run
  hosts: localhost
  gather_facts: false
  vars_files: [vars/paths.yml]
  tasks:
    - name: Get Pacemaker's tools
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, support.pacemaker_tools]
        chdir: "{{ playbook_dir }}/../../../tests"
      register: folder
      changed_when: false

    - name: Keep them at hand for the other plays
      ansible.builtin.file:
        path: "{{ scratch }}/pacemaker-bin"
        src: "{{ folder.stdout }}"
        state: link

    - name: Start the resources
      ansible.builtin.command:
        argv: [crm_simulate, --xml-file, "{{ playbook_dir }}/cib.xml", --simulate, --save-output, "{{ cib_file }}"]
      environment: "{{ tools }}"
      changed_when: true
