---
# A host stands for a hosted cluster, and its tasks run on the controller, in the Python that has the client libraries.
ansible_python_interpreter: "{{ hostvars[inventory_hostname].ansible_python_interpreter | default(ansible_playbook_python) }}"
# Keeps module options, which may hold credentials, out of temporary files.
ansible_pipelining: true
_cnf_print_errors: true
