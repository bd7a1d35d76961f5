# Each key is a heading of docs/runbooks.md.
# PromQL, because an absence condition stays silent about a metric that has never had a point.

locals {
  # Any sweep that is running on time falls in this window.
  two_sweeps = "${2 * var.sweep_minutes}m"
  two_scans  = "${2 * var.scan.minutes}m"

  # `minutes` is how long the condition must last.
  alerts = {
    no-sweep = {
      title    = "no sweep completed"
      severity = "ERROR"
      query    = "(sum(increase(${local.series.completed_shards}{${local.on_run}}[${local.two_sweeps}])) or vector(0)) == 0"
      # Gives a new deployment time for its first sweep.
      minutes = 2 * var.sweep_minutes
    }
    dead-letters = {
      title    = "dead letters are waiting"
      severity = "WARNING"
      query    = "max(max_over_time(pubsub_googleapis_com:subscription_num_undelivered_messages{${local.on_subscription},subscription_id=\"${google_pubsub_subscription.dead.name}\"}[10m])) > 0"
      minutes  = 0
    }
    held-or-failed = {
      title    = "a release was held or failed"
      severity = "ERROR"
      query    = "sum by (outcome, control_plane, rule) (increase(${local.series.findings}{${local.on_run},outcome=~\"held|failed\"}[${local.two_sweeps}])) > 0"
      minutes  = 0
    }
    unknown-or-contested = {
      title    = "records stay unknown or contested"
      severity = "WARNING"
      query    = "sum by (outcome, control_plane, rule) (increase(${local.series.findings}{${local.on_run},outcome=~\"unknown|contested\"}[${local.two_sweeps}])) > 0"
      minutes  = 4 * var.sweep_minutes
    }
    release-spike = {
      title    = "a spike in releases"
      severity = "CRITICAL"
      query    = "sum(increase(${local.series.findings}{${local.on_run},outcome=\"released\"}[1h])) > ${var.release_spike_per_hour}"
      minutes  = 0
    }
    # In a fleet, the healthy control planes would keep no-sweep quiet about a broken one.
    lasting-errors = {
      title    = "a control plane keeps failing"
      severity = "WARNING"
      query    = "sum by (control_plane, rule) (increase(${local.series.errors}{${local.on_run}}[${local.two_sweeps}])) > 0"
      minutes  = 4 * var.sweep_minutes
    }
    # Releases go on once Pub/Sub has the record, whether or not it reaches the bucket.
    journal-stalled = {
      title    = "the journal is not reaching its bucket"
      severity = "ERROR"
      query    = "max(max_over_time(pubsub_googleapis_com:subscription_oldest_unacked_message_age{${local.on_subscription},subscription_id=~\"${join("|", values(google_pubsub_subscription.stored)[*].name)}\"}[10m])) > 1800"
      minutes  = 0
    }
  }

  scan_alerts = {
    no-scan = {
      title    = "no scan completed"
      severity = "WARNING"
      query    = "(sum(increase(${local.series.completed_scans}{${local.on_run}}[${local.two_scans}])) or vector(0)) == 0"
      minutes  = 2 * var.scan.minutes
    }
    critical-problem = {
      title    = "a scan found a critical problem"
      severity = "ERROR"
      query    = "sum by (control_plane, type) (increase(${local.series.problems}{${local.on_run},problem_severity=\"critical\"}[${local.two_scans}])) > 0"
      minutes  = 0
    }
  }

  runbooks_file = "${local.checkout}/docs/runbooks.md"
  runbooks      = { for section in split("\n## ", replace(file(local.runbooks_file), "\r", "")) : split("\n", section)[0] => "## ${section}" }
  runbook_url   = coalesce(var.runbook_url, "https://storage.cloud.google.com/${google_storage_bucket_object.runbooks.bucket}/${google_storage_bucket_object.runbooks.name}")
}

resource "google_monitoring_alert_policy" "this" {
  for_each = merge(local.alerts, { for key, alert in local.scan_alerts : key => alert if var.scan.enabled })

  project               = var.project_id
  display_name          = "${var.name}: ${each.value.title}"
  severity              = each.value.severity
  combiner              = "OR"
  notification_channels = var.notification_channels
  user_labels           = local.labels

  conditions {
    display_name = each.value.title

    condition_prometheus_query_language {
      query               = each.value.query
      duration            = "${each.value.minutes * 60}s"
      evaluation_interval = "60s"
      # Monitoring takes minutes to learn of a new metric, which would fail the first apply.
      disable_metric_validation = true
    }
  }

  documentation {
    mime_type = "text/markdown"
    content   = local.runbooks[each.key]

    links {
      display_name = "Runbook"
      url          = "${local.runbook_url}#${each.key}"
    }
  }
}

resource "google_storage_bucket_object" "runbooks" {
  bucket       = google_storage_bucket.source.name
  name         = "runbooks.md"
  content      = file(local.runbooks_file)
  content_type = "text/plain; charset=utf-8"
}

resource "google_storage_bucket_iam_member" "runbook_reader" {
  for_each = var.operators

  bucket = google_storage_bucket.source.name
  role   = "roles/storage.objectViewer"
  member = each.key
}
