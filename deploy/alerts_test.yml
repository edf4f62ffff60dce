# promtool test rules alerts_test.yml
rule_files: [alerts.yml]
tests:
  - name: a drain that stays blocked while it moves to another worker
    interval: 1m
    input_series:
      - {series: 'unseat_drain_blocked{instance="a",cluster="prod",node="cp3",blocker="budget shop/web"}', values: 1 1 stale}
      - {series: 'unseat_drain_blocked{instance="b",cluster="prod",node="cp3",blocker="budget shop/web"}', values: _ _ 1 1 stale}
    alert_rule_test:
      - {eval_time: 1m, alertname: UnseatDrainBlocked}
      - eval_time: 3m
        alertname: UnseatDrainBlocked
        exp_alerts:
          - exp_labels: {severity: warning, cluster: prod, node: cp3, blocker: budget shop/web}
            exp_annotations:
              summary: "The drain of node cp3 in cluster prod is held by budget shop/web"
              description: "Clear it, or the removal is undone when the drain times out. See: unseat status --cluster prod"
      - {eval_time: 5m, alertname: UnseatDrainBlocked}

  - name: two workers report one stranded run
    interval: 1m
    input_series:
      - {series: 'unseat_stranded_run{instance="a",cluster="prod",node="cp3",workflow="change-7"}', values: 1x5}
      - {series: 'unseat_stranded_run{instance="b",cluster="prod",node="cp3",workflow="change-7"}', values: 1x5}
    alert_rule_test:
      - eval_time: 3m
        alertname: UnseatRunStranded
        exp_alerts:
          - exp_labels: {severity: critical, cluster: prod, node: cp3, workflow: change-7}
            exp_annotations:
              summary: "Node cp3 in cluster prod may be cordoned or stopped, and no run is left to finish or undo that"
              description: "Workflow change-7 ended and still holds the claim. See: unseat status --cluster prod"

  - name: the first failure alerts for an hour, and a refusal never does
    interval: 1m
    input_series:
      - {series: 'unseat_last_refusal_timestamp_seconds{cluster="prod",node="cp3",code="LeaveUnknown"}', values: _ 60x90}
      - {series: 'unseat_last_refusal_timestamp_seconds{cluster="prod",node="cp4",code="WorkLeft"}', values: _ 60x90}
      - {series: 'unseat_last_refusal_timestamp_seconds{cluster="prod",node="cp5",code="WouldLoseQuorum"}', values: _ 60x90}
    alert_rule_test:
      - eval_time: 1m
        alertname: UnseatRemovalFailed
        exp_alerts:
          - exp_labels: {severity: critical, cluster: prod, node: cp3, code: LeaveUnknown}
            exp_annotations:
              summary: "The removal of node cp3 from cluster prod ended LeaveUnknown"
              description: "It is neither finished nor undone. See: unseat status --cluster prod"
      - eval_time: 1m
        alertname: UnseatRemovalIncomplete
        exp_alerts:
          - exp_labels: {severity: warning, cluster: prod, node: cp4, code: WorkLeft}
            exp_annotations:
              summary: "The removal of node cp4 from cluster prod ended WorkLeft"
              description: "Its result says what is left to do. See: unseat status --cluster prod"
      - {eval_time: 62m, alertname: UnseatRemovalFailed}
      - {eval_time: 62m, alertname: UnseatRemovalIncomplete}

  - name: an inventory stays bad
    interval: 1m
    input_series:
      - {series: 'unseat_bad_inventory{instance="a",cluster="prod"}', values: 1x10}
    alert_rule_test:
      - eval_time: 6m
        alertname: UnseatBadInventory
        exp_alerts:
          - exp_labels: {severity: warning, cluster: prod}
            exp_annotations:
              summary: "A worker cannot use the inventory of cluster prod"
              description: "Its log names the file and the line."

  - name: one worker goes, and then the other
    interval: 1m
    input_series:
      - {series: 'up{job="unseat",instance="a"}', values: 0x20}
      - {series: 'up{job="unseat",instance="b"}', values: 1x9 0x10}
    alert_rule_test:
      - eval_time: 6m
        alertname: UnseatWorkerDown
        exp_alerts:
          - exp_labels: {severity: warning, job: unseat, instance: a}
            exp_annotations:
              summary: "Worker a is down"
              description: "Other workers on its task queue take over its steps."
      - {eval_time: 6m, alertname: UnseatNoWorker}
      - eval_time: 13m
        alertname: UnseatNoWorker
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "No unseat worker is up"
              description: "A removal that has begun stands still, perhaps with its host stopped, until one is."
