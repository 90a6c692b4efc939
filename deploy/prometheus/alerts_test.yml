# Run with: promtool test rules alerts_test.yml
rule_files: [alerts.yml]
tests:
  - name: a healthy shard is quiet, also through a failover
    interval: 1m
    input_series:
      - {series: 'up{job="muster", shard="main", instance="a"}', values: 1x9 0 1x9}
      - {series: 'up{job="muster", shard="main", instance="b"}', values: 1x20}
      - {series: 'muster_leader{job="muster", shard="main", instance="a"}', values: 1x9 0x10}
      - {series: 'muster_leader{job="muster", shard="main", instance="b"}', values: 0x9 1x10}
      - {series: 'muster_leader_terms_total{job="muster", shard="main", instance="b"}', values: 0x9 1x10}
      - {series: 'muster_request_errors_total{job="muster", shard="main", instance="a", code="invalid"}', values: 0+9x20}
      - {series: 'muster_event_backlog_bytes{job="muster", shard="main", instance="a"}', values: 4000x20}
      - {series: 'muster_tickets{job="muster", shard="main", instance="a", queue="duel", state="queued"}', values: 500x20}
      - {series: 'muster_matches_total{job="muster", shard="main", instance="a", queue="duel"}', values: 0+9x20}
      - {series: 'muster_config_last_reload_successful{job="muster", shard="main", instance="a"}', values: 1x20}
      - {series: 'muster_script_errors_total{job="muster", shard="main", instance="a", queue="duel"}', values: 3x20}
      - {series: 'muster_commit_seconds_bucket{job="muster", shard="main", instance="a", le="0.064"}', values: 0+60x20}
      - {series: 'muster_commit_seconds_bucket{job="muster", shard="main", instance="a", le="0.256"}', values: 0+60x20}
      - {series: 'muster_commit_seconds_bucket{job="muster", shard="main", instance="a", le="+Inf"}', values: 0+60x20}
      - {series: 'muster_tick_seconds_bucket{job="muster", shard="main", instance="a", le="0.064"}', values: 0+60x20}
      - {series: 'muster_tick_seconds_bucket{job="muster", shard="main", instance="a", le="0.256"}', values: 0+60x20}
      - {series: 'muster_tick_seconds_bucket{job="muster", shard="main", instance="a", le="+Inf"}', values: 0+60x20}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples: []

  - name: another shard's leader does not count
    interval: 1m
    input_series:
      - {series: 'up{job="muster", shard="main", instance="a"}', values: 1x20}
      - {series: 'muster_leader{job="muster", shard="main", instance="a"}', values: 0x20}
      - {series: 'up{job="muster", shard="eu", instance="b"}', values: 1x20}
      - {series: 'muster_leader{job="muster", shard="eu", instance="b"}', values: 1x20}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="MusterNoLeader"}', value: 1}

  - name: every process is down
    interval: 1m
    input_series:
      - {series: 'up{job="muster", shard="main", instance="a"}', values: 0x20}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="MusterNoLeader"}', value: 1}
          - {labels: '{alertname="MusterProcessDown"}', value: 1}

  - name: overload
    interval: 1m
    input_series:
      - &up {series: 'up{job="muster", shard="main", instance="a"}', values: 1x20}
      - &leads {series: 'muster_leader{job="muster", shard="main", instance="a"}', values: 1x20}
      - {series: 'muster_request_errors_total{job="muster", shard="main", instance="a", code="busy"}', values: 0+9x20}
      - {series: 'muster_event_backlog_bytes{job="muster", shard="main", instance="a"}', values: 9000000x20}
      - {series: 'muster_commit_seconds_bucket{job="muster", shard="main", instance="a", le="0.064"}', values: 0x20}
      - {series: 'muster_commit_seconds_bucket{job="muster", shard="main", instance="a", le="0.256"}', values: 0+60x20}
      - {series: 'muster_commit_seconds_bucket{job="muster", shard="main", instance="a", le="+Inf"}', values: 0+60x20}
      - {series: 'muster_tick_seconds_bucket{job="muster", shard="main", instance="a", le="0.064"}', values: 0x20}
      - {series: 'muster_tick_seconds_bucket{job="muster", shard="main", instance="a", le="0.256"}', values: 0+60x20}
      - {series: 'muster_tick_seconds_bucket{job="muster", shard="main", instance="a", le="+Inf"}', values: 0+60x20}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="MusterEventsDelayed"}', value: 1}
          - {labels: '{alertname="MusterRefusingWork"}', value: 1}
          - {labels: '{alertname="MusterSlowCommits"}', value: 1}
          - {labels: '{alertname="MusterSlowTicks"}', value: 1}

  - name: flapping
    interval: 1m
    input_series:
      - *up
      - *leads
      - {series: 'muster_leader_terms_total{job="muster", shard="main", instance="a"}', values: 0+1x20}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="MusterLeaderFlapping"}', value: 1}

  - name: bad rules, in a queue that has never formed a match
    interval: 1m
    input_series:
      - *up
      - *leads
      - {series: 'muster_config_last_reload_successful{job="muster", shard="main", instance="a"}', values: 0x20}
      - {series: 'muster_config_differs{job="muster", shard="main", instance="a"}', values: 1x20}
      - {series: 'muster_script_errors_total{job="muster", shard="main", instance="a", queue="moba"}', values: 0+9x20}
      - {series: 'muster_tickets{job="muster", shard="main", instance="a", queue="moba", state="queued"}', values: 500x20}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="MusterConfigDiffers"}', value: 1}
          - {labels: '{alertname="MusterConfigRejected"}', value: 1}
          - {labels: '{alertname="MusterNoMatches"}', value: 1}
          - {labels: '{alertname="MusterScriptFailing"}', value: 1}

  - name: one queue is left paused, one misses its target, one loses players, and two lose only a few
    interval: 1m
    input_series:
      - *up
      - *leads
      - {series: 'muster_queue_state{job="muster", shard="main", instance="a", queue="paused", state="paused"}', values: 1x20}
      - {series: 'muster_tickets{job="muster", shard="main", instance="a", queue="paused", state="queued"}', values: 500x20}
      - {series: 'muster_target_wait_missed{job="muster", shard="main", instance="a", queue="slow"}', values: 1x20}
      - {series: 'muster_tickets_ended_total{job="muster", shard="main", instance="a", queue="strict", outcome="expired"}', values: 0+10x20}
      - {series: 'muster_tickets_ended_total{job="muster", shard="main", instance="a", queue="strict", outcome="matched"}', values: 0+90x20}
      - {series: 'muster_tickets_ended_total{job="muster", shard="main", instance="a", queue="busy", outcome="expired"}', values: 0+10x20}
      - {series: 'muster_tickets_ended_total{job="muster", shard="main", instance="a", queue="busy", outcome="matched"}', values: 0+900x20}
      - {series: 'muster_tickets_ended_total{job="muster", shard="main", instance="a", queue="quiet", outcome="expired"}', values: 0+0.1x20}
    promql_expr_test:
      - expr: count by (alertname, queue) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="MusterQueueLeftPaused", queue="paused"}', value: 1}
          - {labels: '{alertname="MusterTargetWaitMissed", queue="slow"}', value: 1}
          - {labels: '{alertname="MusterPlayersExpiring", queue="strict"}', value: 1}

  - name: one shard's targets vanish
    interval: 1m
    input_series:
      - *up
      - *leads
      - {series: 'up{job="muster", shard="eu", instance="b"}', values: 1x9 stale}
      - {series: 'muster_leader{job="muster", shard="eu", instance="b"}', values: 1x9 stale}
    promql_expr_test:
      - expr: count by (alertname, shard) (ALERTS{alertstate="firing"})
        eval_time: 13m
        exp_samples:
          - {labels: '{alertname="MusterTargetsGone", shard="eu"}', value: 1}

  - name: all targets vanish, and stay away
    interval: 1m
    input_series:
      - {series: 'up{job="muster", shard="main", instance="a"}', values: 1x9 stale}
      - {series: 'muster_leader{job="muster", shard="main", instance="a"}', values: 1x9 stale}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 13m
        exp_samples: &gone
          - {labels: '{alertname="MusterTargetsGone"}', value: 1}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 3h
        exp_samples: *gone

  - name: one webhook fails, one is slow, and one only stumbles
    interval: 1m
    input_series:
      - *up
      - *leads
      - {series: 'muster_webhook_attempts_total{shard="main", webhook="dead", result="ok"}', values: 0x20}
      - {series: 'muster_webhook_attempts_total{shard="main", webhook="dead", result="failed"}', values: 0+1x20}
      - {series: 'muster_webhook_backlog{shard="main", webhook="slow"}', values: 0+500x20}
      - {series: 'muster_webhook_attempts_total{shard="main", webhook="fine", result="ok"}', values: 0+90x20}
      - {series: 'muster_webhook_attempts_total{shard="main", webhook="fine", result="failed"}', values: 0+1x20}
    promql_expr_test:
      - expr: count by (alertname, webhook) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="MusterWebhookFailing", webhook="dead"}', value: 1}
          - {labels: '{alertname="MusterWebhookFailing", webhook="slow"}', value: 1}

  - name: a consumer falls behind, and then loses events
    interval: 1m
    input_series:
      - *up
      - *leads
      - {series: 'muster_consumer_retention_used_ratio{shard="main", consumer="stuck"}', values: 0+0.1x10 1x10}
      - {series: 'muster_consumer_lost_events_total{shard="main", consumer="stuck"}', values: 0x10 5+5x10}
      - {series: 'muster_consumer_retention_used_ratio{shard="main", consumer="fine"}', values: 0.01x20}
      - {series: 'muster_consumer_lost_events_total{shard="main", consumer="fine"}', values: 0x20}
    promql_expr_test:
      - expr: count by (alertname, consumer) (ALERTS{alertstate="firing"})
        eval_time: 8m
        exp_samples:
          - {labels: '{alertname="MusterConsumerFallingBehind", consumer="stuck"}', value: 1}
      - expr: count by (alertname, consumer) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="MusterConsumerFallingBehind", consumer="stuck"}', value: 1}
          - {labels: '{alertname="MusterConsumerLostEvents", consumer="stuck"}', value: 1}
