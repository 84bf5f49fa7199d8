---
- name: Converge the flavors
  cnf.tuning.nfv_flavor:
    cloud: "{{ openstack_flavor_openstack.cloud | default(omit) }}"
    admin_cloud: "{{ openstack_flavor_openstack.admin_cloud | default(omit) }}"
    cluster:
      name: "{{ openstack_flavor_cluster.name | default(omit) }}"
      namespace: "{{ openstack_flavor_cluster.namespace | default(omit) }}"
      platform: "{{ openstack_flavor_cluster.platform | default(omit) }}"
    flavors: "{{ openstack_flavor_flavors | cnf.tuning._only(_cnf_only.flavors | default(none)) }}"
    state: "{{ openstack_flavor_state }}"
    purge: "{{ openstack_flavor_purge }}"
    keep: "{{ _openstack_flavor_keep | default(openstack_flavor_keep) }}" # teardown_cnf.yml adds what the remaining pools name
  register: openstack_flavor_result
