---
- name: Audit a pool, and then a namespace with nothing in it
  hosts: localhost
  gather_facts: false
  vars:
    cnf_cluster: {name: demo}
    cnf_pools: [{name: demo}]
  tasks:
    - name: Audit the pool
      ansible.builtin.include_role:
        name: cnf.tuning.cfs_audit

    - name: The pod's quota was read from its node
      ansible.builtin.assert:
        that:
          - cfs_audit_result is succeeded
          - audited.found_quota == '20000 100000'
          - audited.node == pod.spec.nodeName
      vars:
        audited: "{{ cfs_audit_result.containers | selectattr('pod', 'eq', 'audited') | first }}"
        pod: "{{ query('kubernetes.core.k8s', kind='Pod', namespace='default', resource_name='audited', kubeconfig=lookup('env', 'LAB_GUEST_KUBECONFIG'))[0] }}"

    - name: Audit the empty namespace
      ansible.builtin.include_role:
        name: cnf.tuning.cfs_audit
      vars:
        cfs_audit_namespaces: [kube-public]
        cfs_audit_fail: false

    - name: Judging nothing is a failure
      ansible.builtin.assert:
        that: cfs_audit_result is failed and cfs_audit_result.containers == []
