---
- name: Read the guest
  hosts: localhost
  gather_facts: false
  vars:
    quotas: "{{ query('kubernetes.core.k8s', kind='ResourceQuota', kubeconfig=lookup('env', 'LAB_GUEST_KUBECONFIG')) }}"
  tasks:
    - name: The server enforces each project's amounts
      ansible.builtin.assert:
        that: wanted | reject('in', hard) | list == []
      vars:
        hard: "{{ quotas | map(attribute='status.hard') | list }}"
        wanted:
          - {pods: "5"}
          - {requests.hugepages-1Gi: 16Gi, requests.openshift.io/n3: "4"}

    - name: Send a pod with a deadline and 50 CPUs to the free tier
      kubernetes.core.k8s:
        kubeconfig: "{{ lookup('env', 'LAB_GUEST_KUBECONFIG') }}"
        definition:
          apiVersion: v1
          kind: Pod
          metadata: {name: greedy, namespace: sandbox}
          spec:
            activeDeadlineSeconds: 2147483647
            containers: [{name: main, image: app, resources: {limits: {cpu: "50", memory: 1Gi}}}]
      register: greedy
      failed_when: "'admits only BestEffort pods' not in greedy.msg | default('')"
