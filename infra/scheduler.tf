locals {
  # One job's runs never overlap, so two take turns: each watches 6 minutes of every 10.
  watch_jobs = {
    for job, minutes in { watch-a = "0-59/10", watch-b = "5-59/10" } :
    job => { target = "watch", minutes = minutes, body = jsonencode({ seconds = 360 }), retries = 0 } if var.watch.enabled
  }

  intervals = merge({ sweep = var.sweep_minutes }, var.scan.enabled ? { scan = var.scan.minutes } : {})

  jobs = merge(local.watch_jobs, {
    for target, minutes in local.intervals :
    target => { target = target, minutes = minutes == 60 ? "0" : "*/${minutes}", body = "{}", retries = 4 }
  })
}

resource "google_cloud_scheduler_job" "this" {
  for_each = local.jobs

  project   = var.project_id
  region    = var.region
  name      = "${var.name}-${each.key}"
  schedule  = "${each.value.minutes} * * * *"
  time_zone = "Etc/UTC"
  # The default of three minutes would cut a call short.
  attempt_deadline = "${local.functions[each.value.target].timeout + 30}s"

  # A new instance may have no way into the VPC for a minute or more. These waits add up to five and a half.
  dynamic "retry_config" {
    for_each = each.value.retries > 0 ? [each.value.retries] : []
    content {
      retry_count          = retry_config.value
      min_backoff_duration = "30s"
      max_backoff_duration = "120s"
    }
  }

  http_target {
    http_method = "POST"
    uri         = "${local.deployed[each.value.target].service_config[0].uri}/"
    headers     = { "Content-Type" = "application/json" }
    body        = base64encode(each.value.body)

    oidc_token {
      service_account_email = google_service_account.invoke.email
      audience              = local.deployed[each.value.target].service_config[0].uri
    }
  }

  # Shards published before their subscription exists would be lost.
  depends_on = [google_cloud_run_v2_service_iam_member.automation, google_pubsub_subscription.push]
}
