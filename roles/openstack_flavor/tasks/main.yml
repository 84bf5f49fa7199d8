---
- name: Converge the flavors
  cnf.tuning.nfv_flavor:
    cloud: "{{ openstack_flavor_openstack.cloud | default(omit) }}"
    admin_cloud: "{{ openstack_flavor_openstack.admin_cloud | default(omit) }}"
    cluster:
      name: "{{ openstack_flavor_cluster.name | default(omit) }}"
      namespace: "{{ openstack_flavor_cluster.namespace | default(omit) }}"
    flavors: "{{ openstack_flavor_flavors }}"
    state: "{{ openstack_flavor_state }}"
    purge: "{{ openstack_flavor_purge }}"
    keep: "{{ openstack_flavor_keep }}"
  register: openstack_flavor_result
