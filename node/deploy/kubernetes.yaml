# What kubernetes-driver.sh needs in the brokers' namespace. It fits kubernetes-cluster.yaml. For
# other brokers, set the image, etcd's URLs and the secret that holds node.key and access.txt, and
# give their pods the service account.
apiVersion: v1
kind: ServiceAccount
metadata: {name: seula-driver}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: seula-driver}
rules:
  - apiGroups: [apps]
    resources: [statefulsets/scale]
    resourceNames: [seula-matcher, seula-sequencer]
    verbs: [get, patch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: seula-driver}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: seula-driver}
subjects: [{kind: ServiceAccount, name: seula-driver}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: seula-matcher}
spec:
  replicas: 0
  podManagementPolicy: Parallel
  serviceName: seula-matcher
  selector: {matchLabels: {app: seula-matcher}}
  template:
    metadata: {labels: {app: seula-matcher}}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 45
      securityContext:
        {runAsNonRoot: true, runAsUser: 7311, fsGroup: 7311, seccompProfile: {type: RuntimeDefault}}
      volumes: [{name: keys, secret: {secretName: seula-keys, defaultMode: 0440}}]
      containers:
        - name: seulad
          image: seula
          command: [seulad, --role, matcher, --name, $(POD_NAME), --listen, "$(POD_IP):7311"]
          volumeMounts: [{name: keys, mountPath: /etc/seula, readOnly: true}]
          resources: {requests: {cpu: "1", memory: 1Gi}}
          securityContext:
            {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          envFrom: [{configMapRef: {name: seula-settings, optional: true}}]
          env:
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            - {name: SEULA_ETCD, value: "etcd-0.etcd:2379,etcd-1.etcd:2379,etcd-2.etcd:2379"}
            - {name: SEULA_NODE_KEY, value: /etc/seula/node.key}
            - {name: SEULA_ACCESS, value: /etc/seula/access.txt}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: seula-sequencer}
spec:
  replicas: 0
  podManagementPolicy: Parallel
  serviceName: seula-sequencer
  selector: {matchLabels: {app: seula-sequencer}}
  template:
    metadata: {labels: {app: seula-sequencer}}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 45
      securityContext:
        {runAsNonRoot: true, runAsUser: 7311, fsGroup: 7311, seccompProfile: {type: RuntimeDefault}}
      volumes: [{name: keys, secret: {secretName: seula-keys, defaultMode: 0440}}]
      containers:
        - name: seulad
          image: seula
          command: [seulad, --role, sequencer, --name, $(POD_NAME), --listen, "$(POD_IP):7311"]
          volumeMounts: [{name: keys, mountPath: /etc/seula, readOnly: true}]
          resources: {requests: {cpu: "1", memory: 1Gi}}
          securityContext:
            {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          envFrom: [{configMapRef: {name: seula-settings, optional: true}}]
          env:
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            - {name: SEULA_ETCD, value: "etcd-0.etcd:2379,etcd-1.etcd:2379,etcd-2.etcd:2379"}
            - {name: SEULA_NODE_KEY, value: /etc/seula/node.key}
            - {name: SEULA_ACCESS, value: /etc/seula/access.txt}
