# Prometheus rules for the series that sockq-metrics.service writes.
groups:
  - name: sockq
    rules:
      - alert: AcceptQueueFilling
        expr: sockq_listener_accept_q / sockq_listener_backlog > 0.8
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "Port {{ $labels.sport }} on {{ $labels.instance }} is not accepting fast enough"

      - alert: ListenerDropsConnections
        expr: rate(sockq_listener_drops_total[5m]) > 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Port {{ $labels.sport }} on {{ $labels.instance }} drops connection attempts"

      - alert: CloseWaitPile
        expr: sockq_sockets{state="CLOSE-WAIT"} > 500
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "A process on {{ $labels.instance }} does not close its connections"

      - alert: SocketsStuck
        expr: sum by (instance, verdict) (sockq_group_sockets{severity="stuck"}) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.verdict }} on {{ $labels.instance }}: run sockq --why there"

      - alert: SocketMetricsStale
        expr: time() - sockq_sample_timestamp_seconds > 300
        labels:
          severity: warning
        annotations:
          summary: "sockq-metrics.timer has stopped on {{ $labels.instance }}"
