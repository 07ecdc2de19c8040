# Prometheus alert rules for Seula. Give each cluster one job, whose name begins with "seula", and
# scrape all of its brokers. The times and thresholds are starting points.
groups:
  - name: seula-cluster
    rules:
      - alert: SeulaBrokerDown
        expr: up{job=~"seula.*"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The broker at {{ $labels.instance }} cannot be scraped"
          description: "It is down or cut off, or it refuses the token. Prometheus's page of targets has the error."

      - alert: SeulaNoController
        expr: sum by (job) (seula_controller) == 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "No broker of {{ $labels.job }} is the controller"
          description: "Nothing scales, and lost nodes and leaderless streams go unreported. Check etcd, and that every broker is scraped."

      - alert: SeulaEtcdUnreachable
        expr: seula_etcd_reachable == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The broker at {{ $labels.instance }} cannot reach etcd"
          description: "Streams go on, but none can be made or fail over until it is back."

      - alert: SeulaNodeUnreachable
        expr: max by (job, role) (seula_nodes{state="unreachable"}) > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "A {{ $labels.role }} is registered but does not answer the controller"
          description: "Run `seula node list`, and check that node's --advertise address and its network."

      - alert: SeulaRoleMissing
        expr: max by (job, role) (seula_nodes{state="serving", role!="broker"}) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "No {{ $labels.role }} serves in {{ $labels.job }}"
          description: "Nothing is delivered until one is started."

  - name: seula-streams
    rules:
      - alert: SeulaStreamNotServing
        expr: max by (job, stream, state) (seula_stream_state{state!="serving"}) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Stream {{ $labels.stream }} is {{ $labels.state }}"
          description: "It takes no events. `seula status` gives the cause."

      - alert: SeulaStreamUnderReplicated
        expr: max by (job, stream) (seula_stream_replicas_wanted - seula_stream_replicas_in_sync) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Stream {{ $labels.stream }} lacks {{ $value }} of its copies"
          description: "Start or add a broker, or lower the stream's replicas. `seula stream info {{ $labels.stream }}` lists the copies."

      - alert: SeulaLeaderFlapping
        expr: sum by (job, stream) (increase(seula_leader_elections_total[15m])) > 5
        labels: {severity: warning}
        annotations:
          summary: "Stream {{ $labels.stream }} keeps changing its leader"
          description: "Its brokers are restarting, or are silent for longer than node-timeout."

      - alert: SeulaBacklog
        expr: max by (job, stream) (seula_stream_backlog_seconds) > 10
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Events of stream {{ $labels.stream }} have waited {{ $value | humanizeDuration }} to be matched"
          description: "seula_waiting_seconds shows which layer is slow, and `seula scaling` why it does not grow."

      - alert: SeulaPublishSlow
        expr: histogram_quantile(0.99, rate(seula_publish_duration_seconds_bucket[5m])) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The broker at {{ $labels.instance }} takes {{ $value | humanizeDuration }} to acknowledge 1 event in 100"
          description: "Its disk is slow, or that of a replica, or the network between them."

  - name: seula-disks
    rules:
      - alert: SeulaCopyStopped
        expr: seula_stopped_copies > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The broker at {{ $labels.instance }} has a stopped copy of a stream"
          description: "Its files are damaged or cannot be used. The broker's log names them."

      - alert: SeulaDiskErrors
        expr: sum by (job, instance) (increase(seula_disk_errors_total[5m])) > 0
        labels: {severity: critical}
        annotations:
          summary: "Writes have failed on the broker at {{ $labels.instance }}"
          description: "Its disk is full or failing. The broker's log has the error."

      - alert: SeulaDiskSlow
        expr: histogram_quantile(0.99, rate(seula_disk_sync_duration_seconds_bucket[5m])) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "1 sync in 100 takes {{ $value | humanizeDuration }} on the broker at {{ $labels.instance }}"
          description: "Publishers of every stream that it has a copy of wait for these syncs."

  - name: seula-clients
    rules:
      - alert: SeulaSubscriberLagging
        expr: max by (job, stream, subscriber) (seula_subscriber_lag_seconds) > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Subscriber {{ $labels.subscriber }} of stream {{ $labels.stream }} is {{ $value | humanizeDuration }} behind"
          description: "It is slow or away, and will miss what retention drops. If it is no longer used, delete it."

      - alert: SeulaEventsMissed
        expr: sum by (job, stream) (increase(seula_gaps_total[15m])) > 0
        labels: {severity: critical}
        annotations:
          summary: "A subscriber of stream {{ $labels.stream }} has been told of a gap"
          description: "Events had gone before it got to them. Make it faster, or the stream's retention longer."

      - alert: SeulaDeadLetters
        expr: sum by (job, stream) (increase(seula_dead_letters_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "A group of stream {{ $labels.stream }} has given up on events"
          description: "Read them with `seula sub {{ $labels.stream }}.dead --from start`."

      - alert: SeulaClientsRefused
        expr: sum by (job, reason) (rate(seula_refusals_total{reason=~"limit|denied|protocol"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Clients of {{ $labels.job }} keep being refused: {{ $labels.reason }}"
          description: "The client's error names the limit or the right."

      - alert: SeulaConnectionsNearLimit
        expr: seula_connections / seula_max_connections > 0.9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The broker at {{ $labels.instance }} has {{ $value | humanizePercentage }} of max-connections"
          description: "Raise that setting or add a broker, or new clients will be refused."

      - alert: SeulaHttpErrors
        expr: >-
          sum by (job, instance) (rate(seula_http_requests_total{code=~"5..", route!="/healthz"}[5m]))
          / sum by (job, instance) (rate(seula_http_requests_total{route!="/healthz"}[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The broker at {{ $labels.instance }} fails {{ $value | humanizePercentage }} of HTTP requests"
          description: "seula_http_requests_total has the routes and the codes."

  - name: seula-scaling
    rules:
      - alert: SeulaLayerOverloaded
        expr: max by (job, layer) (seula_layer_overloaded) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.layer }} of {{ $labels.job }} stay overloaded"
          description: "A pin, max-nodes or the budget may hold them back. `seula scaling history` has the decisions."

      - alert: SeulaScalingFailing
        expr: sum by (job, layer) (increase(seula_scaling_failures_total[15m])) > 2
        labels: {severity: warning}
        annotations:
          summary: "The driver keeps failing with the {{ $labels.layer }} of {{ $labels.job }}"
          description: "`seula scaling history` has its errors."

      - alert: SeulaCostSurge
        expr: >-
          sum by (job) (seula_hourly_cost)
          > 2 * (max_over_time(sum by (job) (seula_hourly_cost)[1d:5m] offset 1h) > 0)
        for: 30m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.job }} costs {{ $value }} an hour, over twice the most of the day before"
          description: "`seula scaling history` says why it grew. The setting budget caps it."
