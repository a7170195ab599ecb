# Replicas all report the same projects and hosts, so these take the `max` of them and never the `sum`.
groups:
  - name: kernelgraph
    rules:
      - alert: KernelgraphUnavailable
        expr: absent(kernelgraph_ready == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No server is ready, so no gate can pass.

      - alert: KernelgraphProjectUnreadable
        expr: min by (project) (kernelgraph_project_readable) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: A server cannot judge {{ $labels.project }}.

      - alert: KernelgraphErrors
        expr: sum by (method) (rate(kernelgraph_requests_total{code=~"INTERNAL|UNKNOWN|DATA_LOSS|500"}[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Requests for {{ $labels.method }} end in the server's own errors.

      - alert: KernelgraphHostUnattended
        expr: >-
          max by (host) (kernelgraph_jobs{state="queued"}) > 0
          unless max by (host) (kernelgraph_devices{state="sound"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Jobs wait for {{ $labels.host }}, which has no working device.

      - alert: KernelgraphDeviceFaulty
        expr: max by (host) (kernelgraph_devices{state="faulty"}) > 0
        labels: {severity: warning}
        annotations:
          summary: A device of {{ $labels.host }} takes no work until its worker is restarted.
