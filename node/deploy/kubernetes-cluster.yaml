# Three brokers and their etcd. Apply it with kubernetes.yaml, which has the matchers and sequencers
# that the brokers start. docs/install.md makes the secrets seula-keys and seula-tls, and the images.
apiVersion: v1
kind: ConfigMap
metadata: {name: seula-settings}
# For every node. The max-* limits belong here, since they must be equal everywhere.
data:
  SEULA_LOG_FORMAT: json
---
# For clients. One that speaks the native protocol goes on to each node's own address.
apiVersion: v1
kind: Service
metadata: {name: seula}
spec:
  selector: {app: seula-broker}
  ports:
    - {name: seula, port: 7311, targetPort: seula}
    - {name: https, port: 7312, targetPort: https}
---
# Gives each broker a name that outlasts its pod. Brokers need each other before they are ready.
apiVersion: v1
kind: Service
metadata: {name: seula-broker}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: seula-broker}
  ports:
    - {name: seula, port: 7311}
    - {name: https, port: 7312}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: seula-broker}
spec:
  replicas: 3
  podManagementPolicy: Parallel
  # Time for a restarted broker's copies to catch up, before the next one stops.
  minReadySeconds: 30
  serviceName: seula-broker
  selector: {matchLabels: {app: seula-broker}}
  template:
    metadata: {labels: {app: seula-broker}}
    spec:
      serviceAccountName: seula-driver
      enableServiceLinks: false
      # Longer than drain-timeout.
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        runAsUser: 7311
        runAsGroup: 7311
        fsGroup: 7311
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector: {matchLabels: {app: seula-broker}}
      volumes:
        - {name: keys, secret: {secretName: seula-keys, defaultMode: 0440}}
        - {name: tls, secret: {secretName: seula-tls, defaultMode: 0440}}
        - {name: tmp, emptyDir: {}}
      containers:
        - name: seulad
          image: seula
          command:
            - seulad
            - --name=$(POD_NAME)
            - --listen=0.0.0.0:7311
            - --advertise=$(POD_NAME).seula-broker.$(POD_NAMESPACE).svc:7311
            - --http=0.0.0.0:7312
            - --http-cert=/etc/seula-tls/tls.crt
            - --http-key=/etc/seula-tls/tls.key
            - --data=/var/lib/seula
            - --driver-script=/usr/share/seula/kubernetes-driver.sh
          envFrom: [{configMapRef: {name: seula-settings}}]
          env:
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            - {name: SEULA_ETCD, value: "etcd-0.etcd:2379,etcd-1.etcd:2379,etcd-2.etcd:2379"}
            - {name: SEULA_NODE_KEY, value: /etc/seula/node.key}
            - {name: SEULA_ACCESS, value: /etc/seula/access.txt}
          ports:
            - {name: seula, containerPort: 7311}
            - {name: https, containerPort: 7312}
          readinessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            periodSeconds: 2
          # /healthz also fails for what a restart would not cure, such as waiting for etcd.
          livenessProbe:
            tcpSocket: {port: https}
            failureThreshold: 6
          resources: {requests: {cpu: "1", memory: 1Gi}}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/seula}
            - {name: keys, mountPath: /etc/seula, readOnly: true}
            - {name: tls, mountPath: /etc/seula-tls, readOnly: true}
            - {name: tmp, mountPath: /tmp}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 50Gi}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: seula-broker}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: seula-broker}}
---
apiVersion: v1
kind: Service
metadata: {name: etcd}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: seula-etcd}
  ports:
    - {name: client, port: 2379}
    - {name: peer, port: 2380}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: etcd}
spec:
  replicas: 3
  podManagementPolicy: Parallel
  serviceName: etcd
  selector: {matchLabels: {app: seula-etcd}}
  template:
    metadata: {labels: {app: seula-etcd}}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 2379
        runAsGroup: 2379
        fsGroup: 2379
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector: {matchLabels: {app: seula-etcd}}
      containers:
        - name: etcd
          image: seula-etcd
          command:
            - etcd
            - --name=$(POD_NAME)
            - --data-dir=/var/lib/etcd/seula
            - --listen-client-urls=http://0.0.0.0:2379
            - --listen-peer-urls=http://0.0.0.0:2380
            - --advertise-client-urls=http://$(POD_NAME).etcd:2379
            - --initial-advertise-peer-urls=http://$(POD_NAME).etcd:2380
            - --initial-cluster=etcd-0=http://etcd-0.etcd:2380,etcd-1=http://etcd-1.etcd:2380,etcd-2=http://etcd-2.etcd:2380
            - --auto-compaction-retention=1h
          env:
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
          ports:
            - {name: client, containerPort: 2379}
            - {name: peer, containerPort: 2380}
          readinessProbe:
            httpGet: {path: /health, port: client}
          resources: {requests: {cpu: 100m, memory: 128Mi}}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts: [{name: data, mountPath: /var/lib/etcd}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 2Gi}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: etcd}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: seula-etcd}}
---
# Whoever can write to etcd can delete streams, and this is all that guards it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: etcd}
spec:
  podSelector: {matchLabels: {app: seula-etcd}}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchExpressions:
              - {key: app, operator: In, values: [seula-broker, seula-matcher, seula-sequencer]}
      ports: [{port: 2379}]
    - from: [{podSelector: {matchLabels: {app: seula-etcd}}}]
      ports: [{port: 2379}, {port: 2380}]
