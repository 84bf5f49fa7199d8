---
# The roles in a playbook of your own, with their own variables in place of a site file.
- name: Add two tuned pools, which get their nodes later
  hosts: localhost
  gather_facts: false
  vars:
    cluster: {name: demo, namespace: clusters}
    openstack: {cloud: tenant, admin_cloud: admin}
  tasks:
    - name: Make the flavor
      ansible.builtin.import_role:
        name: cnf.tuning.openstack_flavor
      vars:
        openstack_flavor_cluster: "{{ cluster }}"
        openstack_flavor_openstack: "{{ openstack }}"
        openstack_flavor_flavors:
          - {name: ran.medium, vcpus: 8, ram: 16384, disk: 100, threads_per_core: 2}

    - name: Make each pool
      ansible.builtin.include_role:
        name: cnf.tuning.nodepool_tuning
      vars:
        nodepool_tuning_cluster: "{{ cluster }}"
        nodepool_tuning_openstack: "{{ openstack }}"
        nodepool_tuning_pools:
          - name: "{{ item.name }}"
            replicas: 0
            flavor: ran.medium
            profile:
              reserved: "{{ item.reserved }}"
      loop:
        - {name: ran-cu, reserved: 0-1}
        - {name: ran-du, reserved: 0-3}

    - name: Label the cluster's default pool
      ansible.builtin.import_role:
        name: cnf.tuning.node_labels
      vars:
        node_labels_cluster: "{{ cluster }}"
        node_labels_pools: [demo]
        node_labels_labels: {example.com/tier: general}
