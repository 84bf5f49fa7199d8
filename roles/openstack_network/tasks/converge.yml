---
- name: Converge the networks
  cnf.tuning.nfv_network:
    cloud: "{{ openstack_network_openstack.cloud | default(omit) }}"
    admin_cloud: "{{ openstack_network_openstack.admin_cloud | default(omit) }}"
    cluster:
      name: "{{ openstack_network_cluster.name | default(omit) }}"
      namespace: "{{ openstack_network_cluster.namespace | default(omit) }}"
      platform: "{{ openstack_network_cluster.platform | default(omit) }}"
    networks: "{{ openstack_network_networks | cnf.tuning._only(_cnf_only.networks | default(none)) }}"
    state: "{{ openstack_network_state }}"
    purge: "{{ openstack_network_purge }}"
    keep: "{{ _openstack_network_keep | default(openstack_network_keep) }}" # teardown_cnf.yml adds what the remaining pools name
  register: openstack_network_result
