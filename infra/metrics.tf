# Counters over the functions' log lines.

locals {
  own_logs = join(" AND ", [
    "resource.type=\"cloud_run_revision\"",
    "resource.labels.service_name=~\"^${var.name}-(${join("|", keys(local.targets))})$\"",
  ])

  # `labels` maps a label to the field that fills it.
  metrics = {
    runs = {
      description = "Invocations that ran the engine."
      filter      = "jsonPayload.event=\"run\""
      labels      = { trigger = "trigger", ok = "ok" }
    }
    completed_shards = {
      description = "Shards of a sweep that ran to the end with no error."
      filter      = "jsonPayload.event=\"run\" AND jsonPayload.trigger=\"shard\" AND jsonPayload.complete=true"
      labels      = {}
    }
    findings = {
      description = "Findings other than live."
      filter      = "jsonPayload.event=\"finding\""
      labels      = { outcome = "outcome", control_plane = "cluster", rule = "rule" }
    }
    errors = {
      description = "Rules or control planes that could not be checked."
      filter      = "jsonPayload.event=\"error\""
      labels      = { control_plane = "cluster", rule = "rule" }
    }
    completed_scans = {
      description = "Scans of a control plane that read all that their role covers."
      filter      = "jsonPayload.event=\"scan\" AND jsonPayload.complete=true"
      labels      = {}
    }
    problems = {
      description = "Problems, counted again by each scan that finds them."
      filter      = "jsonPayload.event=\"problem\""
      labels      = { control_plane = "cluster", type = "type", problem_severity = "problemSeverity" }
    }
    unreadable_messages = {
      description = "Messages that reconcile could not read and copied to the dead letters."
      filter      = "jsonPayload.event=\"dead-letter\""
      labels      = {}
    }
  }

  # What PromQL calls each metric, and the matcher that it needs for a log-based one.
  series = { for key, metric in google_logging_metric.this : key => "logging_googleapis_com:user_${metric.name}" }
  on_run = "monitored_resource=\"cloud_run_revision\""

  on_subscription = "monitored_resource=\"pubsub_subscription\",project_id=\"${var.project_id}\""
}

resource "google_logging_metric" "this" {
  for_each = local.metrics

  project          = var.project_id
  name             = "${replace(var.name, "-", "_")}_${each.key}"
  description      = each.value.description
  filter           = "${local.own_logs} AND ${each.value.filter}"
  label_extractors = { for label, field in each.value.labels : label => "EXTRACT(jsonPayload.${field})" }

  metric_descriptor {
    metric_kind = "DELTA"
    value_type  = "INT64"

    dynamic "labels" {
      for_each = each.value.labels
      content {
        key = labels.key
      }
    }
  }

  depends_on = [google_project_service.this]
}
