---
# All that a deploy and a verification need on a standalone cluster. Leave out the rules of parts that a site lacks.
apiVersion: v1
kind: ServiceAccount
metadata: {name: cnf-tuning, namespace: default}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: cnf-tuning}
rules:
  # The lock
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [cnf-tuning]
    verbs: [get, patch, delete]
  # Pools
  - apiGroups: [config.openshift.io]
    resources: [infrastructures, clusterversions]
    verbs: [get]
  - apiGroups: [machineconfiguration.openshift.io]
    resources: [machineconfigpools, kubeletconfigs, machineconfigs, containerruntimeconfigs]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [performance.openshift.io]
    resources: [performanceprofiles]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [machine.openshift.io]
    resources: [machinesets, machines]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [tuned.openshift.io]
    resources: [tuneds]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [tuned.openshift.io]
    resources: [profiles]
    verbs: [list]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, patch]
  - apiGroups: ["", policy]
    resources: [pods, events, poddisruptionbudgets]
    verbs: [list]
  # The nodes' own word. The Role below has the rest.
  - apiGroups: [""]
    resources: [nodes/proxy]
    verbs: [get]
  # SR-IOV
  - apiGroups: [operators.coreos.com]
    resources: [subscriptions, operatorgroups, catalogsources, clusterserviceversions, installplans]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [packages.operators.coreos.com]
    resources: [packagemanifests]
    verbs: [list]
  - apiGroups: [sriovnetwork.openshift.io]
    resources: [sriovoperatorconfigs, sriovnetworknodepolicies, sriovnetworknodestates]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [k8s.cni.cncf.io]
    resources: [network-attachment-definitions]
    verbs: [get, list, create, patch, delete]
  # Quota tiers. A dry run of a PodTemplate shows that a policy is in force.
  - apiGroups: [""]
    resources: [namespaces, resourcequotas, limitranges]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
    verbs: [get, create, patch, delete]
  - apiGroups: [""]
    resources: [podtemplates]
    verbs: [create]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterrolebindings]
    resourceNames: [self-provisioners]
    verbs: [get]
  - apiGroups: [config.openshift.io]
    resources: [projects]
    verbs: [get]
  - apiGroups: [operator.autoscaling.openshift.io]
    resources: [clusterresourceoverrides]
    verbs: [get]
  # Workloads: add the kinds in your own manifests. Each pod is tried in a dry run, as its own account.
  - apiGroups: ["", rbac.authorization.k8s.io]
    resources: [pods, serviceaccounts, roles, rolebindings]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [""]
    resources: [serviceaccounts]
    verbs: [impersonate]
  - apiGroups: [apps, node.k8s.io, quota.openshift.io]
    resources: [replicasets, runtimeclasses, appliedclusterresourcequotas]
    verbs: [get, list]
  # accept_cnf.yml also needs these.
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, create, patch]
  # The server lets a user grant only what that user has, and testpmd's Role grants this.
  - apiGroups: [security.openshift.io]
    resources: [securitycontextconstraints]
    resourceNames: [privileged]
    verbs: [use]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: cnf-tuning}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cnf-tuning}
subjects:
  - {kind: ServiceAccount, name: cnf-tuning, namespace: default}
---
# A node's files are read in its tuned pod.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: cnf-tuning, namespace: openshift-cluster-node-tuning-operator}
rules:
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [get, create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: cnf-tuning, namespace: openshift-cluster-node-tuning-operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: cnf-tuning}
subjects:
  - {kind: ServiceAccount, name: cnf-tuning, namespace: default}
