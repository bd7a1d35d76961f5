# The dashboard's panels, three to a row. OWN stands for the labels of this release's series.
- title: Problems
  query: sum by (severity) (kube_reclaim_problems{OWN})
  legend: '{{severity}}'
- title: Problems by type
  query: sum by (type) (kube_reclaim_problems{OWN}) > 0
  legend: '{{type}}'
- title: Kinds that the role doesn't cover
  query: max by (cluster) (kube_reclaim_uncovered_kinds{OWN})
  legend: '{{cluster}}'
- title: Findings in the last hour
  query: sum by (outcome) (increase(kube_reclaim_findings_total{OWN}[1h]))
  legend: '{{outcome}}'
- title: From event to release, 95th percentile
  query: histogram_quantile(0.95, sum by (le) (rate(kube_reclaim_event_to_release_seconds_bucket{OWN}[1h])))
  legend: p95
  unit: s
- title: Events waiting
  query: sum(kube_reclaim_queue_depth{OWN})
  legend: waiting
- title: Since the last success
  query: time() - max by (task) (kube_reclaim_last_success_timestamp_seconds{OWN} > 0)
  legend: '{{task}}'
  unit: s
- title: Notifications in the last hour
  query: sum by (target, result) (increase(kube_reclaim_notifications_total{OWN}[1h]))
  legend: '{{target}} {{result}}'
- title: Memory
  query: process_resident_memory_bytes{OWN}
  legend: '{{pod}}'
  unit: bytes
