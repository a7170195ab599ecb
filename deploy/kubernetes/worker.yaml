# One DaemonSet for each host that kernelgraph.yaml names. For another host, copy it and replace every "h100".
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: kernelgraph-worker-h100
spec:
  selector:
    matchLabels: &worker
      app.kubernetes.io/name: kernelgraph
      app.kubernetes.io/component: worker
      kernelgraph/host: h100
  template:
    metadata:
      labels: *worker
    spec:
      # Only on nodes that were given this label, since a worker keeps its GPU even while it is idle.
      nodeSelector:
        kernelgraph/host: h100
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      automountServiceAccountToken: false
      enableServiceLinks: false
      # To finish its jobs.
      terminationGracePeriodSeconds: 600
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: kernelgraph-cuda-worker
          args: [worker, --host=h100, --backend=cuda, --log-format=json]
          env:
            - {name: KERNELGRAPH_SERVER, value: "kernelgraph:7433"}
            - {name: KERNELGRAPH_TLS_CA, value: /etc/kernelgraph/tls/ca.crt}
            - {name: KERNELGRAPH_TOKEN_FILE, value: /etc/kernelgraph/worker/token}
            # So that receipts name the node, and `retract --device NODE` finds them.
            - name: KERNELGRAPH_MACHINE
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
          resources:
            requests: {cpu: "2", memory: 8Gi}
            # It runs one job at a time on each GPU that it is given.
            limits: {nvidia.com/gpu: 1, memory: 32Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: authority, mountPath: /etc/kernelgraph/tls, readOnly: true}
            - {name: token, mountPath: /etc/kernelgraph/worker, readOnly: true}
            - {name: cache, mountPath: /var/cache/kernelgraph}
            - {name: scratch, mountPath: /tmp}
      volumes:
        # Without the server's key.
        - name: authority
          secret:
            secretName: kernelgraph-tls
            items: [{key: ca.crt, path: ca.crt}]
        - name: token
          secret: {secretName: kernelgraph-worker-h100, defaultMode: 0440}
        - name: cache
          emptyDir: {}
        - name: scratch
          emptyDir: {}
---
# Probes are other people's code. They reach the server and DNS, and nothing else in the cluster or beyond.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: kernelgraph-worker-h100
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/component: worker
      kernelgraph/host: h100
  policyTypes: [Ingress, Egress]
  egress:
    - to:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: kernelgraph
              app.kubernetes.io/component: server
      ports: [{port: 7433}]
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
