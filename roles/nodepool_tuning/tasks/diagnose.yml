---
# The reads are no_log: openstack.cloud does not mask a login that is given in place, and servers hold their user data.
- name: Diagnose the servers
  timeout: 60 # the stock modules would wait for an answer without end
  ignore_errors: true # noqa: ignore-errors (the role's own failure must remain the last one)
  vars:
    # Given a plain name, the stock modules override the cloud's interface with `public`.
    _nodepool_tuning_cloud: >-
      {{ nodepool_tuning_openstack.cloud if nodepool_tuning_openstack.cloud is mapping
         else {'cloud': nodepool_tuning_openstack.cloud} }}
  block:
    - name: Read the project's servers
      openstack.cloud.server_info:
        cloud: "{{ _nodepool_tuning_cloud }}"
      when: nodepool_tuning_openstack.cloud is defined
      register: _nodepool_tuning_servers
      failed_when: false
      no_log: true

    - name: Read the project's ports
      openstack.cloud.port_info:
        cloud: "{{ _nodepool_tuning_cloud }}"
      when: nodepool_tuning_openstack.cloud is defined
      register: _nodepool_tuning_ports
      failed_when: false
      no_log: true

    - name: Show the faults of the pools' servers and ports
      ansible.builtin.debug:
        msg: >-
          {{ _nodepool_tuning_servers
             | cnf.tuning._server_diagnosis(_nodepool_tuning_ports, nodepool_tuning_pools | map(attribute='name') | list) }}
