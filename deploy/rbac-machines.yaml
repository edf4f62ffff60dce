# What a kubeconfig must allow beyond rbac.yaml where Machines own the nodes. Apply it to the
# management cluster too, if that is another.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: unseat-machines}
rules:
  - {apiGroups: [cluster.x-k8s.io, machine.openshift.io], resources: [machines], verbs: [get, list, patch, delete]}
  - {apiGroups: [""], resources: [nodes], verbs: [list]}
  # Whether an owner replaces the Machine. Without these, the plan says that one may.
  - {apiGroups: [cluster.x-k8s.io, machine.openshift.io], resources: [machinesets, machinedeployments, controlplanemachinesets], verbs: [get]}
  - {apiGroups: [controlplane.cluster.x-k8s.io], resources: ["*"], verbs: [get]}
  # Whether there is an instance. Only --release patches these.
  - {apiGroups: [infrastructure.cluster.x-k8s.io], resources: ["*"], verbs: [get, patch]}
  - {apiGroups: [""], resources: [events], verbs: [list, create]}
  # What would be lost with the node.
  - {apiGroups: [longhorn.io], resources: [replicas], verbs: [list]}
  - {apiGroups: [kubevirt.io], resources: [virtualmachineinstances], verbs: [list]}
  # OpenShift's map of its voters. To remove a master, also grant get and delete on the Secrets of
  # namespace openshift-etcd.
  - {apiGroups: [""], resources: [configmaps], resourceNames: [etcd-endpoints], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: unseat-machines}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: unseat-machines}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: unseat}]
