# The least that --remote=k8s:... needs. Bind both roles to its user, the Role in the namespace of
# that user's kubectl context, where Sonde makes its pods. They are privileged, so this is root on
# every node, and that namespace must allow such pods.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: sonde
rules:
  - {apiGroups: [""], resources: [pods], verbs: [create, get, list, watch, delete]}
  - {apiGroups: [""], resources: [pods/exec], verbs: [create, get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sonde
rules:
  # nodes for k8s:nodes, and pods for k8s:pods in other namespaces.
  - {apiGroups: [""], resources: [nodes, pods], verbs: [list]}
