groups:
  - name: muster
    rules:
      - alert: MusterNoLeader
        expr: max by (namespace, shard) (up{job="muster"}) unless max by (namespace, shard) (muster_leader) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Shard {{ $labels.shard }} has no leader"
          description: Nobody can join or be matched. Look in the log for a lost NATS connection, a lost majority or a failed write.

      # MusterNoLeader and MusterProcessDown need an `up` series, which a target that has vanished no longer has.
      - alert: MusterTargetsGone
        expr: >-
          count by (namespace, shard) (max_over_time(up{job="muster"}[1h])) unless count by (namespace, shard) (up{job="muster"})
          or absent_over_time(up{job="muster"}[1h])
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Prometheus finds no process of shard {{ $labels.shard }}"
          description: Its pods are gone, or the scrape config no longer selects them. No other alert can fire for it.

      - alert: MusterWebhookFailing
        expr: >-
          sum by (namespace, shard, webhook) (rate(muster_webhook_attempts_total{result="failed"}[2m]))
          > sum by (namespace, shard, webhook) (rate(muster_webhook_attempts_total{result="ok"}[2m]))
          or max by (namespace, shard, webhook) (muster_webhook_backlog) > 1000
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "Webhook {{ $labels.webhook }} fails or falls behind"
          description: Its events are kept and sent again. The leader's log and /v1/info name the cause.

      - alert: MusterRefusingWork
        expr: sum by (namespace, shard) (rate(muster_request_errors_total{code="busy"}[2m])) > 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "Shard {{ $labels.shard }} answers busy"
          description: It is at max_waiting or max_pending, or its disk is nearly full. The refusal names the cause.

      - alert: MusterEventsDelayed
        expr: muster_event_backlog_bytes > 1024 * 1024
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Matches of shard {{ $labels.shard }} are late to their consumers"
          description: They are safe in the journal, but the event stream is not taking them fast enough.

      - alert: MusterConsumerFallingBehind
        expr: max by (namespace, consumer) (muster_consumer_retention_used_ratio) > 0.5
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Consumer {{ $labels.consumer }} is about to lose events"
          description: Its oldest event has used half of event_retention or event_max_bytes. Get it going, raise those limits, or delete it.

      - alert: MusterConsumerLostEvents
        expr: max by (namespace, consumer) (increase(muster_consumer_lost_events_total[15m])) > 0
        labels: {severity: critical}
        annotations:
          summary: "Consumer {{ $labels.consumer }} has lost events"
          description: They were dropped from the event stream before it had dealt with them, so some matches have reached no worker.

      - alert: MusterProcessDown
        expr: up{job="muster"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped"
          description: The process is down, or Prometheus has the wrong token.

      - alert: MusterLeaderFlapping
        expr: sum by (namespace, shard) (increase(muster_leader_terms_total[15m])) > 5
        labels: {severity: warning}
        annotations:
          summary: "Shard {{ $labels.shard }} keeps changing its leader"
          description: Look for a slow disk, a starved CPU or a poor link to NATS.

      - alert: MusterNoMatches
        expr: >-
          sum by (namespace, shard, queue) (muster_tickets{state="queued"}) >= 50
          unless sum by (namespace, shard, queue) (rate(muster_matches_total[5m])) > 0
          unless max by (namespace, shard, queue) (muster_queue_state{state="paused"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Queue {{ $labels.queue }} has players but forms no match"
          description: Its rules are too strict for those who wait. The dashboard shows what they are blocked on.

      - alert: MusterQueueLeftPaused
        expr: max by (namespace, shard, queue) (muster_queue_state{state="paused"}) == 1 and sum by (namespace, shard, queue) (muster_tickets) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Players are waiting in the paused queue {{ $labels.queue }}"
          description: It takes joins but forms no match. Run muster resume, or muster drain to refuse joins.

      - alert: MusterTargetWaitMissed
        expr: max by (namespace, shard, queue) (muster_target_wait_missed) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Queue {{ $labels.queue }} misses its target_wait"
          description: Too few players come, or too few of one role, side or region. The dashboard shows what they are blocked on.

      - alert: MusterPlayersExpiring
        expr: >-
          sum by (namespace, shard, queue) (increase(muster_tickets_ended_total{outcome="expired"}[15m])) > 10
          > 0.05 * sum by (namespace, shard, queue) (increase(muster_tickets_ended_total[15m]))
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Over 5% of the tickets of queue {{ $labels.queue }} expire"
          description: They reach max_wait, or their clients fall silent. muster history gives each one's reason and what it waited on.

      - alert: MusterConfigRejected
        expr: muster_config_last_reload_successful == 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has rejected its config"
          description: The old config is in force, and a restart would fail. The log names the mistake.

      - alert: MusterConfigDiffers
        expr: muster_config_differs == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The config of {{ $labels.instance }} is not the one in force"
          description: Its log and /v1/info list the differences. Give it the right config or, if it leads and has it, send SIGHUP.

      - alert: MusterScriptFailing
        expr: sum by (namespace, shard, queue) (rate(muster_script_errors_total[5m])) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "The script of queue {{ $labels.queue }} fails"
          description: Each failure refuses a candidate match. The log has the first error.

      - alert: MusterSlowCommits
        expr: histogram_quantile(0.99, sum by (namespace, shard, le) (rate(muster_commit_seconds_bucket[5m]))) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The journal of shard {{ $labels.shard }} is slow"
          description: Every reply waits for it. Look at the disks, and at the links between NATS nodes.

      - alert: MusterSlowTicks
        expr: histogram_quantile(0.99, sum by (namespace, shard, le) (rate(muster_tick_seconds_bucket[5m]))) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Matching on shard {{ $labels.shard }} is slow"
          description: Requests wait behind a tick. Give the process more CPU, or move a queue to another shard.
