# The panels of the Grafana dashboard. The chart fills in the release's namespace.
- title: Runs finished
  expr: sum by (phase, verdict) (rate(runassay_runs_finished_total{HERE}[5m]))
  legend: "{{phase}} {{verdict}}"
  unit: ops
- title: Wait for an engine, 95th percentile
  expr: histogram_quantile(0.95, sum by (pool, le) (rate(runassay_start_seconds_bucket{HERE}[5m])))
  legend: "{{pool}}"
  unit: s
- title: Queued runs
  expr: max by (pool) (runassay_queue_depth{HERE})
  legend: "{{pool}}"
- title: Oldest queued run
  expr: max by (pool) (runassay_queue_age_seconds{HERE})
  legend: "{{pool}}"
  unit: s
- title: Engine pods
  expr: max by (pool, state) (runassay_pool_pods{HERE}) > 0
  legend: "{{pool}} {{state}}"
- title: Resources waiting for the operator
  expr: sum by (controller) (runassay_reconcile_queue_depth{HERE})
  legend: "{{controller}}"
- title: Failed reconciles
  expr: sum by (controller) (rate(runassay_reconcile_errors_total{HERE}[5m]))
  legend: "{{controller}}"
  unit: ops
- title: Memory
  expr: process_resident_memory_bytes{HERE}
  legend: "{{pod}}"
  unit: bytes
