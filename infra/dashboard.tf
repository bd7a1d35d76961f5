locals {
  one_sweep         = "${var.sweep_minutes}m"
  own_subscriptions = "${local.on_subscription},subscription_id=~\"${var.name}-(${join("|", keys(google_pubsub_topic.this))})\""

  charts = [
    ["Findings by outcome", "sum by (outcome) (increase(${local.series.findings}{${local.on_run}}[${local.one_sweep}]))"],
    ["Released or planned, top control planes", "topk(10, sum by (control_plane, rule, outcome) (increase(${local.series.findings}{${local.on_run},outcome=~\"released|planned\"}[${local.one_sweep}])))"],
    ["Completed shards", "sum(increase(${local.series.completed_shards}{${local.on_run}}[${local.one_sweep}]))"],
    ["Runs by trigger", "sum by (trigger, ok) (increase(${local.series.runs}{${local.on_run}}[${local.one_sweep}]))"],
    ["Errors, top control planes", "topk(10, sum by (control_plane, rule) (increase(${local.series.errors}{${local.on_run}}[${local.one_sweep}])))"],
    ["Problems that scans found", "sum by (problem_severity, type) (increase(${local.series.problems}{${local.on_run}}[${var.scan.minutes}m]))"],
    ["Unreadable messages", "sum(increase(${local.series.unreadable_messages}{${local.on_run}}[${local.one_sweep}]))"],
    ["Messages waiting", "max by (subscription_id) (pubsub_googleapis_com:subscription_num_undelivered_messages{${local.own_subscriptions}})"],
    ["Oldest waiting message, seconds", "max by (subscription_id) (pubsub_googleapis_com:subscription_oldest_unacked_message_age{${local.own_subscriptions}})"],
  ]
}

resource "google_monitoring_dashboard" "this" {
  project = var.project_id

  dashboard_json = jsonencode({
    displayName = var.name
    gridLayout = {
      columns = "2"
      widgets = [for chart in local.charts : {
        title   = chart[0]
        xyChart = { dataSets = [{ plotType = "LINE", targetAxis = "Y1", timeSeriesQuery = { prometheusQuery = chart[1] } }] }
      }]
    }
  })
}
