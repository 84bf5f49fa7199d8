---
# A site playbook of your own. The roles read the cnf_* variables, which you give for each cluster.
- name: Prepare a cluster for the user plane
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Make the flavors
      ansible.builtin.import_role:
        name: cnf.tuning.openstack_flavor
      when: cnf_openstack is defined

    - name: Tune the pools
      ansible.builtin.import_role:
        name: cnf.tuning.nodepool_tuning

    - name: Give the user plane a project with a quota
      ansible.builtin.import_role:
        name: cnf.tuning.quota_policy
      vars:
        quota_policy_projects:
          - namespace: user-plane
            tier: cnf
            hard: {requests.cpu: 6, requests.memory: 8Gi, requests.hugepages-1Gi: 4Gi}
