# Run with `make check-deploy`. Samples are a minute apart.
rule_files: [alerts.yml]

tests:
  - name: one replica's breaker goes between open and half-open, while every request succeeds
    interval: 1m
    input_series:
      - series: keyward_breaker_state{instance="a", provider="statamic", state="closed"}
        values: 1 0 0 0 0 1
      - series: keyward_breaker_state{instance="a", provider="statamic", state="open"}
        values: 0 1 0 1 0 0
      - series: keyward_breaker_state{instance="a", provider="statamic", state="half_open"}
        values: 0 0 1 0 1 0
      - series: keyward_breaker_state{instance="b", provider="statamic", state="open"}
        values: 0x5
      - series: keyward_requests_total{route="/api/licenses", status="200"}
        values: 0+100x5
    alert_rule_test:
      - {eval_time: 1m, alertname: KeywardBreakerOpen, exp_alerts: []}
      - eval_time: 2m
        alertname: KeywardBreakerOpen
        exp_alerts:
          - exp_labels: {severity: critical, provider: statamic}
            exp_annotations: {summary: "The breaker for statamic is open or half-open."}
      - eval_time: 3m
        alertname: KeywardBreakerOpen
        exp_alerts:
          - exp_labels: {severity: critical, provider: statamic}
            exp_annotations: {summary: "The breaker for statamic is open or half-open."}
      - {eval_time: 4m, alertname: KeywardServerErrors, exp_alerts: []}
      - {eval_time: 4m, alertname: KeywardBreakerHeld, exp_alerts: []}
      - {eval_time: 5m, alertname: KeywardBreakerOpen, exp_alerts: []}

  - name: a hold alerts until it is reset
    interval: 1m
    input_series:
      - series: keyward_breaker_state{instance="a", provider="statamic", state="held"}
        values: 0 1 1 0
    alert_rule_test:
      - {eval_time: 0m, alertname: KeywardBreakerHeld, exp_alerts: []}
      - eval_time: 1m
        alertname: KeywardBreakerHeld
        exp_alerts:
          - exp_labels: {severity: warning, provider: statamic}
            exp_annotations: {summary: "An admin has stopped all calls to statamic."}
      - {eval_time: 2m, alertname: KeywardBreakerOpen, exp_alerts: []}
      - {eval_time: 3m, alertname: KeywardBreakerHeld, exp_alerts: []}

  - name: an account's breaker goes between open and half-open
    interval: 1m
    input_series:
      - series: keyward_account_breakers{instance="a", provider="statamic", state="open"}
        values: 0 1 0 1 0
      - series: keyward_account_breakers{instance="a", provider="statamic", state="half_open"}
        values: 0 0 1 0 0
    alert_rule_test:
      - {eval_time: 1m, alertname: KeywardAccountBreakerOpen, exp_alerts: []}
      - eval_time: 2m
        alertname: KeywardAccountBreakerOpen
        exp_alerts:
          - exp_labels: {severity: warning, provider: statamic}
            exp_annotations: {summary: "The breaker of an account at statamic is open or half-open."}
      - {eval_time: 4m, alertname: KeywardAccountBreakerOpen, exp_alerts: []}

  - name: a breaker flaps, and is closed at every scrape
    interval: 1m
    input_series:
      - series: keyward_breaker_state{instance="a", provider="statamic", state="open"}
        values: 0x40
      - series: keyward_breaker_openings_total{provider="statamic", scope="provider"}
        values: 0x20 1 2 3x20
      - series: keyward_breaker_openings_total{provider="statamic", scope="account"}
        values: 0x40
    alert_rule_test:
      - {eval_time: 20m, alertname: KeywardBreakerOpened, exp_alerts: []}
      - eval_time: 21m
        alertname: KeywardBreakerOpened
        exp_alerts:
          - exp_labels: {severity: warning, provider: statamic, scope: provider}
            exp_annotations: {summary: "A breaker for statamic (provider) opened in the last 15 minutes."}
      - {eval_time: 23m, alertname: KeywardBreakerOpen, exp_alerts: []}
      - {eval_time: 40m, alertname: KeywardBreakerOpened, exp_alerts: []}

  - name: a breaker opens before the replica's first scrape
    interval: 1m
    input_series:
      - series: keyward_breaker_openings_total{provider="statamic", scope="account"}
        values: 1x20
    alert_rule_test:
      - eval_time: 1m
        alertname: KeywardBreakerOpened
        exp_alerts:
          - exp_labels: {severity: warning, provider: statamic, scope: account}
            exp_annotations: {summary: "A breaker for statamic (account) opened in the last 15 minutes."}
      - {eval_time: 20m, alertname: KeywardBreakerOpened, exp_alerts: []}

  - name: stale reads rise from 1% to half
    interval: 1m
    input_series:
      - series: keyward_cache_reads_total{outcome="hit"}
        values: 0+100x40
      - series: keyward_cache_reads_total{outcome="stale"}
        values: 0+1x20 120+100x19
    alert_rule_test:
      - {eval_time: 20m, alertname: KeywardStaleReads, exp_alerts: []}
      - {eval_time: 25m, alertname: KeywardStaleReads, exp_alerts: []}
      - eval_time: 35m
        alertname: KeywardStaleReads
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Over 5% of reads get a stale list."}

  - name: a replica stops answering scrapes
    interval: 1m
    input_series:
      - series: up{job="keyward", instance="a"}
        values: 1x5
      - series: up{job="keyward", instance="b"}
        values: 1 1 0 0 0 1
    alert_rule_test:
      - {eval_time: 3m, alertname: KeywardNotScraped, exp_alerts: []}
      - eval_time: 4m
        alertname: KeywardNotScraped
        exp_alerts:
          - exp_labels: {severity: critical, job: keyward, instance: b}
            exp_annotations: {summary: "Keyward's metrics are missing, so its other alerts cannot fire."}
      - {eval_time: 5m, alertname: KeywardNotScraped, exp_alerts: []}

  - name: no replica is scraped
    interval: 1m
    input_series:
      - series: up{job="other"}
        values: 1x5
    alert_rule_test:
      - eval_time: 2m
        alertname: KeywardNotScraped
        exp_alerts:
          - exp_labels: {severity: critical, job: keyward}
            exp_annotations: {summary: "Keyward's metrics are missing, so its other alerts cannot fire."}

  - name: one replica loses Postgres, and later Redis comes and goes
    interval: 1m
    input_series:
      - series: keyward_store_up{instance="a", store="postgres"}
        values: 1 1 0 0 0 1x10
      - series: keyward_store_up{instance="b", store="postgres"}
        values: 1x15
      - series: keyward_store_up{instance="a", store="redis"}
        values: 1x7 0 1 0 1 0 1
    alert_rule_test:
      - {eval_time: 1m, alertname: KeywardPostgresDown, exp_alerts: []}
      - eval_time: 4m
        alertname: KeywardPostgresDown
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "A replica cannot use Postgres."}
      - {eval_time: 4m, alertname: KeywardRedisDown, exp_alerts: []}
      - {eval_time: 11m, alertname: KeywardPostgresDown, exp_alerts: []}
      - eval_time: 11m
        alertname: KeywardRedisDown
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "A replica cannot use Redis."}

  - name: Redis fills up, and Postgres is read-only for one scrape
    interval: 30s
    input_series:
      - series: keyward_store_state{instance="a", store="redis", state="up"}
        values: 1x5 stale
      - series: keyward_store_state{instance="a", store="redis", state="full"}
        values: _x6 1x10
      - series: keyward_store_state{instance="a", store="postgres", state="read_only"}
        values: _x6 1 stale
    alert_rule_test:
      - {eval_time: 3m, alertname: KeywardStoreUnfit, exp_alerts: []}
      - eval_time: 5m
        alertname: KeywardStoreUnfit
        exp_alerts:
          - exp_labels: {severity: warning, store: redis, state: full}
            exp_annotations: {summary: "redis answers, but its state is full."}

  - name: errors rise from 1% to a sixth, among many health checks
    interval: 1m
    input_series:
      - series: keyward_requests_total{route="/readyz", status="200"}
        values: 0+10000x30
      - series: keyward_requests_total{route="/api/licenses", status="200"}
        values: 0+100x30
      - series: keyward_requests_total{route="/api/licenses", status="429"}
        values: 0+1x30
      - series: keyward_requests_total{route="/api/licenses", status="504"}
        values: 0+1x15 35+20x14
    alert_rule_test:
      - {eval_time: 15m, alertname: KeywardServerErrors, exp_alerts: []}
      - {eval_time: 18m, alertname: KeywardServerErrors, exp_alerts: []}
      - eval_time: 25m
        alertname: KeywardServerErrors
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "Over 5% of API requests end in a 5xx."}

  - name: the request log drops rows once
    interval: 1m
    input_series:
      - series: keyward_request_log_dropped_total
        values: 0 0 7x15
    alert_rule_test:
      - {eval_time: 1m, alertname: KeywardRequestLogDropping, exp_alerts: []}
      - eval_time: 2m
        alertname: KeywardRequestLogDropping
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Requests are missing from the request log."}
      - {eval_time: 15m, alertname: KeywardRequestLogDropping, exp_alerts: []}

  - name: an operation waits for review, and is settled
    interval: 1m
    input_series:
      - series: keyward_operations_unresolved{state="unknown"}
        values: 3x5
      - series: keyward_operations_unresolved{state="needs_review"}
        values: 0 1 1 1 0
      - series: keyward_operations_oldest_seconds{state="needs_review"}
        values: 0 3600+60x2 0
    alert_rule_test:
      - {eval_time: 0m, alertname: KeywardOperationNeedsReview, exp_alerts: []}
      - eval_time: 1m
        alertname: KeywardOperationNeedsReview
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "An operation waits for an admin's ruling."}
      - {eval_time: 3m, alertname: KeywardOperationOld, exp_alerts: []}
      - {eval_time: 4m, alertname: KeywardOperationNeedsReview, exp_alerts: []}

  - name: an outcome stays unknown past the settle window
    interval: 1m
    input_series:
      - series: keyward_operations_oldest_seconds{state="unknown"}
        values: 0+60x20 0
    alert_rule_test:
      - {eval_time: 8m, alertname: KeywardOperationOld, exp_alerts: []}
      - eval_time: 17m
        alertname: KeywardOperationOld
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "An operation has been unresolved for over 15 minutes."}
      - {eval_time: 21m, alertname: KeywardOperationOld, exp_alerts: []}
