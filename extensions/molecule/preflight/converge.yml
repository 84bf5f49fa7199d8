---
- name: Check the example site
  hosts: localhost
  gather_facts: false
  vars_files: [../../../docs/examples/site.yml]
  roles:
    - cnf.tuning.preflight
  post_tasks:
    - name: Every stage of the site has work to do
      ansible.builtin.assert:
        that: preflight_result.pending == ['flavors', 'networks', 'pools', 'sriov', 'projects', 'workloads']
