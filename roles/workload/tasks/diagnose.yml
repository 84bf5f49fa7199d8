---
# The role sriov_operator includes this too. The reads are no_log, since pods and logins can hold secrets.
- name: Diagnose the pods
  timeout: 60 # the stock modules would wait for an answer without end
  ignore_errors: true # noqa: ignore-errors (the role's own failure must remain the last one)
  block:
    - name: Log in to the guest
      cnf.tuning._guest_login:
        hosted_cluster: "{{ _workload_diagnosed.cluster or omit }}"
        retry_timeout: 3
      register: _workload_login
      failed_when: false
      no_log: true

    - name: Read the guest
      when: _workload_login.options is defined
      module_defaults: # a module's own defaults win over those of any group that the play sets
        kubernetes.core.k8s_info: "{{ _workload_login.options | default({}) }}"
        kubernetes.core.k8s_log: "{{ _workload_login.options | default({}) }}"
      block:
        - name: Read the pods and the warning events
          kubernetes.core.k8s_info:
            namespace: "{{ item[0] }}"
            kind: "{{ item[1] }}"
            field_selectors: "{{ ['type=Warning'] if item[1] == 'Event' else [] }}"
          loop: "{{ _workload_diagnosed.namespaces | unique | product(['Pod', 'Event']) | map('list') }}"
          register: _workload_reads
          failed_when: false
          no_log: true

        - name: Read the logs of the troubled containers
          kubernetes.core.k8s_log:
            namespace: "{{ item.namespace }}"
            name: "{{ item.name }}"
            container: "{{ item.container }}"
            tail_lines: 20
          loop: "{{ (_workload_reads.results | cnf.tuning._pod_diagnosis).containers }}"
          register: _workload_logs
          failed_when: false
          no_log: true

    - name: Show the troubled pods
      ansible.builtin.debug:
        msg: >-
          {{ (_workload_reads.results | cnf.tuning._pod_diagnosis(_workload_logs.results | default([]))).lines
             if _workload_login.options is defined else ['unknown: the guest could not be read: ' ~ _workload_login.msg] }}
  always:
    - name: Remove the guest's key
      ansible.builtin.file:
        path: "{{ _workload_login.folder }}"
        state: absent
      when: _workload_login.folder is defined
      check_mode: false
      changed_when: false
