---
- name: Run a pod with a CPU limit
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Create the pod
      kubernetes.core.k8s:
        kubeconfig: "{{ lookup('env', 'LAB_GUEST_KUBECONFIG') }}"
        definition:
          apiVersion: v1
          kind: Pod
          metadata: {name: audited, namespace: default}
          spec:
            containers: [{name: app, image: app, resources: {limits: {cpu: 200m, memory: 64Mi}}}]
        wait: true
        wait_sleep: 1
