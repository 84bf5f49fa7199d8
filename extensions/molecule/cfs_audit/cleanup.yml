---
- name: Remove the pod
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Delete the pod
      kubernetes.core.k8s:
        kubeconfig: "{{ lookup('env', 'LAB_GUEST_KUBECONFIG') }}"
        kind: Pod
        namespace: default
        name: audited
        state: absent
        wait: true
        wait_sleep: 1
