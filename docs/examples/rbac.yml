---
# All that the playbooks need on the management cluster, for the HostedCluster clusters/demo.
apiVersion: v1
kind: ServiceAccount
metadata: {name: cnf-tuning, namespace: clusters}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: cnf-tuning, namespace: clusters}
rules:
  - apiGroups: [hypershift.openshift.io]
    resources: [hostedclusters]
    verbs: [get]
  - apiGroups: [hypershift.openshift.io]
    resources: [nodepools]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [demo-admin-kubeconfig]
    verbs: [get]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: cnf-tuning, namespace: clusters}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: cnf-tuning}
subjects:
  - {kind: ServiceAccount, name: cnf-tuning, namespace: clusters}
---
# Optional, and read-only. The control-plane namespace is the only place that says why Neutron refused a port or Nova a
# server. Its ConfigMaps show when a profile has been rendered, which shortens waits.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: cnf-tuning, namespace: clusters-demo}
rules:
  - apiGroups: [""]
    resources: [configmaps, events]
    verbs: [list]
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: [openstackservers]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: cnf-tuning, namespace: clusters-demo}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: cnf-tuning}
subjects:
  - {kind: ServiceAccount, name: cnf-tuning, namespace: clusters}
