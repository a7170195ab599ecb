apiVersion: apps/v1
kind: Deployment
metadata:
  name: kernelgraph
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  # A new replica has as long as its startup probe allows.
  progressDeadlineSeconds: 3600
  selector:
    matchLabels: &server
      app.kubernetes.io/name: kernelgraph
      app.kubernetes.io/component: server
  template:
    metadata:
      labels: *server
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # More than --drain and --grace together.
      terminationGracePeriodSeconds: 75
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: *server}
      containers:
        - name: server
          image: kernelgraph-server
          args:
            - serve
            - --listen=0.0.0.0:7433
            - --http=0.0.0.0:7480
            - --tls-cert=/etc/kernelgraph/tls/tls.crt
            - --tls-key=/etc/kernelgraph/tls/tls.key
            - --log-format=json
            - --drain=5s
            - --grace=60s
          env:
            - name: KERNELGRAPH_DATABASE
              valueFrom:
                secretKeyRef: {name: kernelgraph-database, key: url}
          ports:
            - {name: grpc, containerPort: 7433}
            - {name: https, containerPort: 7480}
          # After an upgrade or a restore the ports open once the log is indexed, which this allows an hour.
          startupProbe:
            httpGet: {scheme: HTTPS, port: https, path: /healthz}
            periodSeconds: 2
            failureThreshold: 1800
          # Not /readyz: a restart would not bring the database back.
          livenessProbe:
            httpGet: {scheme: HTTPS, port: https, path: /healthz}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {scheme: HTTPS, port: https, path: /readyz}
            periodSeconds: 2
            timeoutSeconds: 2
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {memory: 8Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tls, mountPath: /etc/kernelgraph/tls, readOnly: true}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - name: tls
          secret: {secretName: kernelgraph-tls, defaultMode: 0440}
        - name: scratch
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: kernelgraph
spec:
  selector:
    app.kubernetes.io/name: kernelgraph
    app.kubernetes.io/component: server
  ports:
    - {name: grpc, port: 7433, targetPort: grpc}
    - {name: https, port: 7480, targetPort: https}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: kernelgraph
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: kernelgraph
      app.kubernetes.io/component: server
