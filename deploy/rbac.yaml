# The least that a kubeconfig given to unseat must allow. Bind your own user or group in place of "unseat".
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: unseat}
rules:
  # Identify and Cleanup.
  - {apiGroups: [""], resources: [nodes], verbs: [get, list, watch, patch, delete]}
  - {apiGroups: [etcd.k0sproject.io], resources: [etcdmembers], verbs: [list, delete]}
  - {apiGroups: [autopilot.k0sproject.io], resources: [controlnodes], verbs: [list, delete]}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], resourceNames: [kubernetes], verbs: [get]}
  # What depends on the target: the API's address in settings, Longhorn's replicas, and add-ons' objects.
  - {apiGroups: [""], resources: [configmaps], verbs: [get, list]}
  - {apiGroups: [apps], resources: [daemonsets, deployments, statefulsets], verbs: [list]}
  - {apiGroups: [longhorn.io], resources: [replicas, nodes], verbs: [list]}
  - {apiGroups: [cilium.io], resources: [ciliumnodes], verbs: [list]}
  - {apiGroups: [crd.projectcalico.org], resources: [blockaffinities, hostendpoints], verbs: [list]}
  # Optional: to ask a kubelet with no login for its server. It also lets its holder run commands in any pod.
  # - {apiGroups: [""], resources: [nodes/proxy], verbs: [get]}
  # Optional: for --repoint to move settings. It also lets its holder run anything on any node.
  # - {apiGroups: [""], resources: [configmaps], verbs: [patch]}
  # - {apiGroups: [apps], resources: [daemonsets, deployments], verbs: [get, patch]}
  # The drain and its forecast.
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
  - {apiGroups: [""], resources: [persistentvolumeclaims, persistentvolumes], verbs: [get]}
  - {apiGroups: [apps], resources: [daemonsets], verbs: [get]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
  - {apiGroups: [storage.k8s.io], resources: [volumeattachments], verbs: [list, watch]}
  # What a stopped kubelet cannot confirm.
  - {apiGroups: [""], resources: [pods], verbs: [delete]}
  - {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: unseat}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: unseat}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: unseat}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: unseat, namespace: kube-system}
rules:
  # The claim. Kubernetes cannot limit a create to one name.
  - {apiGroups: [""], resources: [configmaps], verbs: [create]}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [unseat-claim], verbs: [get, update]}
  # RKE2 and k3s only, for a node's password. It opens every Secret here: Kubernetes cannot match a suffix.
  # - {apiGroups: [""], resources: [secrets], verbs: [get, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: unseat, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: unseat}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: unseat}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: unseat, namespace: kube-node-lease}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, list, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: unseat, namespace: kube-node-lease}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: unseat}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: unseat}]
