groups:
  - name: reticent
    rules:
      - alert: ReticentDown
        expr: up{job="reticent"} == 0 or absent(up{job="reticent"})
        for: 2m
        labels: {severity: page}
        annotations:
          summary: A process does not answer. Its last log line says why it stopped.

      - alert: ReticentNotReady
        expr: reticent_ready == 0
        for: 5m
        labels: {severity: page}
        annotations:
          summary: A process is still signing in or recovering. Run `reticent doctor`.

      - alert: ReticentCannotHear
        expr: >
          min by (platform) (reticent_platform_up) == 0
          or sum by (platform) (increase(reticent_platform_errors_total[2m])) > 0
        for: 5m
        labels: {severity: page}
        annotations:
          summary: A platform is down, or keeps failing. /healthz and `reticent doctor` say what to check.

      - alert: ReticentFallingBehind
        expr: sum by (role) (min_over_time(reticent_lag_records[1m])) > 1000 unless on () max(reticent_paused) == 1
        for: 5m
        labels: {severity: page}
        annotations:
          summary: Records wait for a role. Add workers of that role.

      - alert: ReticentSlowDecisions
        expr: histogram_quantile(0.99, sum by (le) (rate(reticent_decision_latency_seconds_bucket[5m]))) > 2.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Decisions take seconds. Check the fold's lag, and the disk or the brokers.

      # Above the default pending.max_seconds of 600, at which a task expires by itself.
      - alert: ReticentPendingStuck
        expr: time() - min(reticent_pending_oldest_timestamp_seconds > 0) > 900
        for: 2m
        labels: {severity: page}
        annotations:
          summary: A pending task has outlived its expiry. The fold is not receiving its ticks.

      - alert: ReticentLlmFailing
        expr: sum(rate(reticent_llm_errors_total[10m])) / sum(rate(reticent_llm_call_duration_seconds_count[10m])) > 0.25
        for: 5m
        labels: {severity: page}
        annotations:
          summary: Over a quarter of the LLM calls fail. Run `reticent doctor`.

      - alert: ReticentAnswersLost
        expr: |
          sum(rate(reticent_outcomes_total{kind="answer", status=~"failed|expired"}[15m]))
            / sum(rate(reticent_outcomes_total{kind="answer"}[15m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over a tenth of the answers fail or expire. The log gives each one's reason.

      - alert: ReticentSendInDoubt
        expr: sum(increase(reticent_outcomes_total{status="unknown"}[30m])) > 0
        labels: {severity: warning}
        annotations:
          summary: A send may not have arrived. `reticent unknown` lists it.

      - alert: ReticentDeadLetters
        expr: sum by (topic) (increase(reticent_dead_letters_total[30m])) > 0
        labels: {severity: warning}
        annotations:
          summary: A record could not be read or folded. `reticent dead list` shows it.

      - alert: ReticentTalksTooMuch
        expr: |
          1 - sum(rate(reticent_bot_share_ratio_bucket{le="0.5"}[30m]))
            / sum(rate(reticent_bot_share_ratio_count[30m])) > 0.2
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The bot often has over half of the talk. Try a longer cooldown with `reticent diff`.

      - alert: ReticentLeftPaused
        expr: max(reticent_paused) == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Calls and sends have been paused for an hour. `reticent resume` ends it.
