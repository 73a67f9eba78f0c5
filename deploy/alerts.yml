# Prometheus rules for Keyward. Scrape every replica's OPS_ADDR under the job
# name "keyward". docs/monitoring.md says what to do about each alert.
groups:
  # Reads fall back on a stale list, so an outage may cause no error at all.
  # These rules watch the breakers themselves.
  - name: keyward-providers
    rules:
      # The state label is dropped, or each probe would start the wait again.
      - alert: KeywardBreakerOpen
        expr: max by (provider) (keyward_breaker_state{state=~"open|half_open"}) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The breaker for {{ $labels.provider }} is open or half-open.

      - alert: KeywardBreakerHeld
        expr: max by (provider) (keyward_breaker_state{state="held"}) == 1
        labels: {severity: warning}
        annotations:
          summary: An admin has stopped all calls to {{ $labels.provider }}.

      - alert: KeywardAccountBreakerOpen
        expr: max by (provider) (keyward_account_breakers) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: The breaker of an account at {{ $labels.provider }} is open or half-open.

      # For a breaker that flaps, or closes between two scrapes. The second half
      # catches an opening before a replica's first scrape, which increase misses.
      - alert: KeywardBreakerOpened
        expr: |
          max by (provider, scope) (
            increase(keyward_breaker_openings_total[15m]) > 0
            or (keyward_breaker_openings_total > 0 unless keyward_breaker_openings_total offset 15m)
          )
        labels: {severity: warning}
        annotations:
          summary: A breaker for {{ $labels.provider }} ({{ $labels.scope }}) opened in the last 15 minutes.

      - alert: KeywardStaleReads
        expr: sum(rate(keyward_cache_reads_total{outcome="stale"}[5m])) / sum(rate(keyward_cache_reads_total[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 5% of reads get a stale list.

  - name: keyward-service
    rules:
      - alert: KeywardNotScraped
        expr: up{job="keyward"} == 0 or absent(up{job="keyward"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Keyward's metrics are missing, so its other alerts cannot fire.

      # An average, so that a store that comes and goes counts too.
      - alert: KeywardPostgresDown
        expr: min(avg_over_time(keyward_store_up{store="postgres"}[2m])) < 0.75
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: A replica cannot use Postgres.

      - alert: KeywardRedisDown
        expr: min(avg_over_time(keyward_store_up{store="redis"}[2m])) < 0.75
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: A replica cannot use Redis.

      - alert: KeywardStandbyDown
        expr: min(avg_over_time(keyward_store_up{store="standby"}[2m])) < 0.75
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: A replica could not fall back on the standby.

      # Beside the three above, this names the cause when a store does answer.
      - alert: KeywardStoreUnfit
        expr: max by (store, state) (count_over_time(keyward_store_state{state!~"up|down"}[2m])) > 1
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.store }} answers, but its state is {{ $labels.state }}."

      # Health checks would dilute the ratio.
      - alert: KeywardServerErrors
        expr: |
          sum(rate(keyward_requests_total{route=~"/api/.*", status=~"5.."}[5m]))
            / sum(rate(keyward_requests_total{route=~"/api/.*"}[5m])) > 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Over 5% of API requests end in a 5xx.

      - alert: KeywardRequestLogDropping
        expr: sum(increase(keyward_request_log_dropped_total[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Requests are missing from the request log.

  # Every replica reports the whole journal, hence max.
  - name: keyward-operations
    rules:
      - alert: KeywardOperationNeedsReview
        expr: max(keyward_operations_unresolved{state="needs_review"}) > 0
        labels: {severity: warning}
        annotations:
          summary: An operation waits for an admin's ruling.

      # Keep the threshold above SETTLE_WINDOW plus the lease: 7 minutes by default.
      - alert: KeywardOperationOld
        expr: max(keyward_operations_oldest_seconds{state!="needs_review"}) > 15 * 60
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: An operation has been unresolved for over 15 minutes.
