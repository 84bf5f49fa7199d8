---
- name: Try the guest
  hosts: localhost
  gather_facts: false
  vars_files: [../../../docs/examples/overcommit.yml]
  vars:
    resources: {limits: {cpu: "1", memory: 1Gi}}
  tasks:
    - name: Send a dry-run pod
      kubernetes.core.k8s:
        kubeconfig: "{{ lookup('env', 'LAB_GUEST_KUBECONFIG') }}"
        definition:
          apiVersion: v1
          kind: Pod
          metadata: {name: trial, namespace: shop}
          spec:
            containers: [{name: main, image: app, resources: "{{ resources }}"}]
      check_mode: true
      register: trial

    - name: It is overridden, just as the filter says
      ansible.builtin.assert:
        that:
          - trial.result.spec.containers[0].resources.requests.cpu == '500m'
          - trial.result.spec.containers[0].resources == resources | cnf.tuning.resource_override(cnf_resource_override)
