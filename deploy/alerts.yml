# Each rule aggregates by the labels that its text names, since any worker may report a run.
groups:
  - name: unseat
    rules:
      - alert: UnseatDrainBlocked
        expr: max by (cluster, node, blocker) (unseat_drain_blocked) > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "The drain of node {{ $labels.node }} in cluster {{ $labels.cluster }} is held by {{ $labels.blocker }}"
          description: "Clear it, or the removal is undone when the drain times out. See: unseat status --cluster {{ $labels.cluster }}"

      - alert: UnseatRunStranded
        expr: max by (cluster, node, workflow) (unseat_stranded_run) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Node {{ $labels.node }} in cluster {{ $labels.cluster }} may be cordoned or stopped, and no run is left to finish or undo that"
          description: "Workflow {{ $labels.workflow }} ended and still holds the claim. See: unseat status --cluster {{ $labels.cluster }}"

      - alert: UnseatRemovalFailed
        expr: time() - max by (cluster, node, code) (unseat_last_refusal_timestamp_seconds{code=~"UndoFailed|LeaveUnknown"}) < 3600
        labels: {severity: critical}
        annotations:
          summary: "The removal of node {{ $labels.node }} from cluster {{ $labels.cluster }} ended {{ $labels.code }}"
          description: "It is neither finished nor undone. See: unseat status --cluster {{ $labels.cluster }}"

      - alert: UnseatRemovalIncomplete
        expr: time() - max by (cluster, node, code) (unseat_last_refusal_timestamp_seconds{code=~"Failed|DrainBlocked|BackupFailed|WorkLeft|VolumeMounted"}) < 3600
        labels: {severity: warning}
        annotations:
          summary: "The removal of node {{ $labels.node }} from cluster {{ $labels.cluster }} ended {{ $labels.code }}"
          description: "Its result says what is left to do. See: unseat status --cluster {{ $labels.cluster }}"

      - alert: UnseatBadInventory
        expr: max by (cluster) (unseat_bad_inventory) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A worker cannot use the inventory of cluster {{ $labels.cluster }}"
          description: "Its log names the file and the line."

      - alert: UnseatWorkerDown
        expr: up{job="unseat"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Worker {{ $labels.instance }} is down"
          description: "Other workers on its task queue take over its steps."

      - alert: UnseatNoWorker
        expr: absent(up{job="unseat"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No unseat worker is up"
          description: "A removal that has begun stands still, perhaps with its host stopped, until one is."
