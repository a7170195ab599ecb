# For `promtool test rules`.
rule_files: [alerts.yaml]
tests:
  - name: one ready replica is enough, and silence is not
    interval: 1m
    input_series:
      - {series: 'kernelgraph_ready{instance="a"}', values: 0+0x30}
      - {series: 'kernelgraph_ready{instance="b"}', values: 1+0x10 stale}
    alert_rule_test:
      - {eval_time: 10m, alertname: KernelgraphUnavailable}
      - eval_time: 15m
        alertname: KernelgraphUnavailable
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No server is ready, so no gate can pass."}

  - name: only a host with jobs and no sound device is unattended
    interval: 1m
    input_series:
      - {series: 'kernelgraph_jobs{host="busy",state="queued"}', values: 9+0x20}
      - {series: 'kernelgraph_devices{host="busy",state="sound"}', values: 1+0x20}
      - {series: 'kernelgraph_jobs{host="idle",state="queued"}', values: 0+0x20}
      - {series: 'kernelgraph_jobs{host="gone",state="queued"}', values: 1+0x20}
      - {series: 'kernelgraph_devices{host="gone",state="sound"}', values: 0+0x20}
    alert_rule_test:
      - eval_time: 15m
        alertname: KernelgraphHostUnattended
        exp_alerts:
          - exp_labels: {severity: warning, host: gone}
            exp_annotations: {summary: "Jobs wait for gone, which has no working device."}
