# docs/runbook.md has a row for each alert.
groups:
  - name: hotwash
    rules:
      - alert: HotwashDown
        expr: up{job="hotwash"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The API or its database is not answering.
      - alert: HotwashRedisDown
        expr: hotwash_redis_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Redis is not answering, so agents cannot publish to it and no job runs.
      - alert: HotwashIntakeStalled
        expr: hotwash_stream_oldest_seconds > 120
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "A message has been unread for {{ $value | humanizeDuration }}."
      - alert: HotwashBacklogOld
        expr: hotwash_jobs_oldest_due_seconds > 900
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A job of {{ $labels.namespace }} has waited on {{ $labels.queue }} for {{ $value | humanizeDuration }}."
      - alert: HotwashLearningSlow
        expr: hotwash_learning_latency_seconds{percentile="95"} > 60
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Lessons of {{ $labels.namespace }} take {{ $value | humanizeDuration }} to become recallable."
      - alert: HotwashDeadLetters
        expr: hotwash_dead_letters > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }} has dead letters: {{ $value }}."
      - alert: HotwashScheduleLate
        expr: time() - hotwash_schedule_last_success_timestamp_seconds > 1.5 * hotwash_schedule_period_seconds + 600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.schedule }} last succeeded in {{ $labels.namespace }} {{ $value | humanizeDuration }} ago."
      - alert: HotwashScheduleNeverSucceeded
        expr: time() - hotwash:schedule_without_success:since > 1.5 * hotwash_schedule_period_seconds + 600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.schedule }} has had no success in {{ $labels.namespace }} in the {{ $value | humanizeDuration }} since it was first seen."
      - alert: HotwashTokenBudget
        expr: hotwash_llm_budget_used_ratio > 0.9
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }} has spent {{ $value | humanizePercentage }} of today's tokens."
      - alert: HotwashModelNeedsOperator
        expr: hotwash_llm_waiting_jobs{cause=~"key|balance|model_name|settings|context"} > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The language model cannot be used ({{ $labels.cause }}), and {{ $value }} jobs of {{ $labels.namespace }} wait. `hotwash status` names the cure."
      - alert: HotwashModelDown
        expr: sum without (cause) (hotwash_llm_waiting_jobs{cause=~"down|failing|slow|rate_limit"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The language model is down or overrun, and {{ $value }} jobs of {{ $labels.namespace }} wait for it."
  - name: hotwash-records
    rules:
      # When Prometheus first saw a schedule that has no success. Each value is the last one again, across gaps of
      # up to an hour. An alert's `for` could not do this, as periods differ and a failed scrape would reset it.
      - record: hotwash:schedule_without_success:since
        expr: >-
          (last_over_time(hotwash:schedule_without_success:since[1h]) or timestamp(hotwash_schedule_period_seconds))
          and hotwash_schedule_period_seconds unless hotwash_schedule_last_success_timestamp_seconds
