---
- name: Converge the networks
  cnf.tuning.nfv_network:
    cloud: "{{ openstack_network_openstack.cloud | default(omit) }}"
    admin_cloud: "{{ openstack_network_openstack.admin_cloud | default(omit) }}"
    cluster:
      name: "{{ openstack_network_cluster.name | default(omit) }}"
      namespace: "{{ openstack_network_cluster.namespace | default(omit) }}"
    networks: "{{ openstack_network_networks }}"
    state: "{{ openstack_network_state }}"
    purge: "{{ openstack_network_purge }}"
    keep: "{{ openstack_network_keep }}"
  register: openstack_network_result
