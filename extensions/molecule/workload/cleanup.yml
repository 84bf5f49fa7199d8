---
- name: Remove the workload and its pool
  hosts: localhost
  gather_facts: false
  vars_files: [vars/main.yml]
  vars:
    cnf_openstack: {cloud: tenant, admin_cloud: admin}
  roles:
    - role: cnf.tuning.workload
      workload_state: absent
    - role: cnf.tuning.nodepool_tuning
      nodepool_tuning_state: absent
    - role: cnf.tuning.openstack_flavor
      openstack_flavor_state: absent
  post_tasks:
    - name: The namespace that was made for the workload has gone with it
      ansible.builtin.assert:
        that: "'delete Namespace core' in workload_result.changes"
