# promtool test rules deploy/prometheus/alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a healthy, busy deployment raises nothing
    interval: 1m
    input_series:
      - {series: 'up{job="reticent"}', values: 1x90}
      - {series: reticent_ready, values: 0 0 1x88}
      - {series: reticent_paused, values: 0x90}
      - {series: 'reticent_platform_errors_total{platform="Telegram"}', values: 0x80 1x10}
      - {series: 'reticent_lag_records{role="fold"}', values: 20x85 5000 5000 20x3}
      - {series: 'reticent_decision_latency_seconds_bucket{le="0.1"}', values: 0+600x90}
      - {series: 'reticent_decision_latency_seconds_bucket{le="+Inf"}', values: 0+600x90}
      - {series: reticent_pending_oldest_timestamp_seconds, values: 0x60 3600+60x30}
      - {series: 'reticent_llm_errors_total{cause="timeout"}', values: 0+1x90}
      - {series: reticent_llm_call_duration_seconds_count, values: 0+60x90}
      - {series: 'reticent_outcomes_total{kind="answer", status="delivered"}', values: 0+50x90}
      - {series: 'reticent_outcomes_total{kind="answer", status="failed"}', values: 0+1x90}
      - {series: 'reticent_outcomes_total{kind="answer", status="unknown"}', values: 0x90}
      - {series: 'reticent_dead_letters_total{topic="events"}', values: 3x90}
      - {series: 'reticent_bot_share_ratio_bucket{le="0.5"}', values: 0+95x90}
      - {series: reticent_bot_share_ratio_count, values: 0+100x90}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[90m])', eval_time: 90m, exp_samples: []}

  - name: each fault raises its own alert
    interval: 1m
    input_series:
      - {series: 'up{job="reticent"}', values: 0x90}
      - {series: reticent_ready, values: 0x90}
      - {series: 'reticent_platform_errors_total{platform="Telegram"}', values: 0+2x90}
      - {series: 'reticent_lag_records{role="fold"}', values: 0+500x90}
      - {series: 'reticent_decision_latency_seconds_bucket{le="2.5"}', values: 0+500x90}
      - {series: 'reticent_decision_latency_seconds_bucket{le="15.0"}', values: 0+600x90}
      - {series: 'reticent_decision_latency_seconds_bucket{le="+Inf"}', values: 0+600x90}
      - {series: reticent_pending_oldest_timestamp_seconds, values: 60x90}
      - {series: 'reticent_llm_errors_total{cause="timeout"}', values: 0+30x90}
      - {series: reticent_llm_call_duration_seconds_count, values: 0+60x90}
      - {series: 'reticent_outcomes_total{kind="answer", status="delivered"}', values: 0+50x90}
      - {series: 'reticent_outcomes_total{kind="answer", status="expired"}', values: 0+20x90}
      - {series: 'reticent_outcomes_total{kind="answer", status="unknown"}', values: 0x80 1x10}
      - {series: 'reticent_dead_letters_total{topic="events"}', values: 0x80 1x10}
      - {series: 'reticent_bot_share_ratio_bucket{le="0.5"}', values: 0+50x90}
      - {series: reticent_bot_share_ratio_count, values: 0+100x90}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 90m
        exp_samples:
          - {labels: '{alertname="ReticentDown"}', value: 1}
          - {labels: '{alertname="ReticentNotReady"}', value: 1}
          - {labels: '{alertname="ReticentCannotHear"}', value: 1}
          - {labels: '{alertname="ReticentFallingBehind"}', value: 1}
          - {labels: '{alertname="ReticentSlowDecisions"}', value: 1}
          - {labels: '{alertname="ReticentPendingStuck"}', value: 1}
          - {labels: '{alertname="ReticentLlmFailing"}', value: 1}
          - {labels: '{alertname="ReticentAnswersLost"}', value: 1}
          - {labels: '{alertname="ReticentSendInDoubt"}', value: 1}
          - {labels: '{alertname="ReticentDeadLetters"}', value: 1}
          - {labels: '{alertname="ReticentTalksTooMuch"}', value: 1}

  - name: a backlog during a pause is expected, and only the long pause is reported
    interval: 1m
    input_series:
      - {series: 'up{job="reticent"}', values: 1x90}
      - {series: reticent_paused, values: 1x90}
      - {series: 'reticent_lag_records{role="llm"}', values: 0+500x90}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 30m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 90m
        exp_samples: [{labels: '{alertname="ReticentLeftPaused"}', value: 1}]

  - name: no target at all is an outage too
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples: [{labels: '{alertname="ReticentDown"}', value: 1}]
