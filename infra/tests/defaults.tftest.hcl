# What the four required variables alone give.

mock_provider "google" {
  source = "./tests/mocks"
}

variables {
  project_id = "acme"
  region     = "europe-west1"
  clusters   = [{ name = "prod", gke = { project = "acme", location = "europe-west1", cluster = "main" } }]
  rules      = [{ preset = "hnc-quota" }]
}

run "starts_safe" {
  assert {
    condition = alltrue([
      for function in local.deployed :
      jsondecode(function.service_config[0].environment_variables.RECLAIM_CONFIG).mode == "dry-run"
    ])
    error_message = "Every function must start in dry-run mode."
  }

  assert {
    condition     = keys(local.deployed) == ["admin", "reconcile", "sweep"]
    error_message = "scan, audit, watch and unblock are opt-in."
  }

  assert {
    condition     = length(google_cloud_run_v2_service_iam_member.caller) == 0
    error_message = "Nobody may call a function until they are named."
  }

  assert {
    condition = alltrue([
      for bucket in [google_storage_bucket.journal, google_storage_bucket.source] :
      bucket.public_access_prevention == "enforced" && bucket.uniform_bucket_level_access
    ])
    error_message = "The buckets must be private."
  }
}

run "grants_the_least" {
  assert {
    condition = toset([for grant in google_cloud_run_v2_service_iam_member.automation : "${grant.member} ${grant.role} ${grant.name}"]) == toset([
      "${google_service_account.invoke.member} roles/run.invoker kube-reclaim-reconcile",
      "${google_service_account.invoke.member} roles/run.invoker kube-reclaim-sweep",
    ])
    error_message = "The invoking account calls reconcile and sweep, and never admin."
  }

  assert {
    condition = toset([
      for grant in google_pubsub_topic_iam_member.publisher : grant.topic if grant.member == google_service_account.run.member
    ]) == toset(["kube-reclaim-shards", "kube-reclaim-recheck", "kube-reclaim-dead", "kube-reclaim-journal", "kube-reclaim-receipts"])
    error_message = "Without watch, the running account publishes to everything but events."
  }

  assert {
    condition = [for grant in google_pubsub_topic_iam_member.sink : "${grant.member} ${grant.role} ${grant.topic}"] == [
      "${google_logging_project_sink.events["acme"].writer_identity} roles/pubsub.publisher kube-reclaim-events"
    ]
    error_message = "The sink exports nothing unless it may publish to events."
  }

  assert {
    condition     = google_project_iam_member.cluster_viewer["acme"].role == "roles/container.clusterViewer"
    error_message = "A wider role would override the cluster's RBAC."
  }

  assert {
    condition = !anytrue([
      for match in regexall("buckets/([^\"]*)", google_project_iam_member.build_source.condition[0].expression) :
      startswith("${google_storage_bucket.journal.name}/objects/", match[0])
    ])
    error_message = "The build account must not be able to read the journal."
  }

  assert {
    condition = alltrue([
      for function in local.deployed :
      function.build_config[0].service_account == google_service_account.build.name && function.service_config[0].service_account_email == google_service_account.run.email
    ])
    error_message = "No function may fall back on a default account."
  }
}

run "loses_no_message" {
  assert {
    condition = alltrue([
      for subscription in concat(values(google_pubsub_subscription.push), values(google_pubsub_subscription.stored), [google_pubsub_subscription.dead]) :
      subscription.expiration_policy[0].ttl == ""
    ])
    error_message = "No subscription may expire."
  }

  assert {
    condition = toset(values(google_pubsub_topic.this)[*].id) == toset(concat(
      values(google_pubsub_subscription.push)[*].topic, values(google_pubsub_subscription.stored)[*].topic, [google_pubsub_subscription.dead.topic],
    ))
    error_message = "A topic with no subscription drops its messages."
  }

  assert {
    condition = alltrue([
      for subscription in google_pubsub_subscription.push :
      subscription.ack_deadline_seconds > local.deployed["reconcile"].service_config[0].timeout_seconds
    ])
    error_message = "Pub/Sub would redeliver a message that is still being worked on."
  }

  assert {
    condition = alltrue([for subscription in google_pubsub_subscription.push : (
      subscription.push_config[0].push_endpoint == "https://reconcile.example" &&
      subscription.push_config[0].oidc_token[0].audience == "https://reconcile.example" &&
      subscription.push_config[0].oidc_token[0].service_account_email == google_service_account.invoke.email
    )])
    error_message = "Pushes go to reconcile, signed as the invoking account."
  }

  assert {
    condition = (
      google_service_account_iam_member.push_token.service_account_id == google_service_account.invoke.name &&
      google_service_account_iam_member.push_token.role == "roles/iam.serviceAccountTokenCreator" &&
      google_service_account_iam_member.push_token.member == "serviceAccount:service-123456789012@gcp-sa-pubsub.iam.gserviceaccount.com"
    )
    error_message = "Pub/Sub must be able to sign as the invoking account."
  }

  assert {
    condition = alltrue([for subscription in google_pubsub_subscription.push : (
      subscription.dead_letter_policy[0].dead_letter_topic == google_pubsub_subscription.dead.topic &&
      contains(
        [for grant in google_pubsub_subscription_iam_member.dead_lettering : "${grant.member} ${grant.role} ${grant.subscription}"],
        "serviceAccount:service-123456789012@gcp-sa-pubsub.iam.gserviceaccount.com roles/pubsub.subscriber ${subscription.name}",
      )
    )])
    error_message = "Dead-lettering needs Pub/Sub's agent to acknowledge on each source subscription."
  }

  assert {
    condition = contains(
      [for grant in google_pubsub_topic_iam_member.publisher : "${grant.member} ${grant.role} ${grant.topic}"],
      "serviceAccount:service-123456789012@gcp-sa-pubsub.iam.gserviceaccount.com roles/pubsub.publisher kube-reclaim-dead",
    )
    error_message = "Dead-lettering needs Pub/Sub's agent to publish to the dead topic."
  }

  assert {
    condition = (
      (google_pubsub_subscription.push["recheck"].dead_letter_policy[0].max_delivery_attempts - 1) *
      trimsuffix(google_pubsub_subscription.push["recheck"].retry_policy[0].minimum_backoff, "s")
    ) > 15 * 60
    error_message = "A recheck must be able to wait its 15 minutes without becoming a dead letter."
  }

  assert {
    condition     = jsondecode(output.config).pubsub.shardsSubscription == google_pubsub_subscription.push["shards"].name
    error_message = "force would be honoured from the wrong subscription."
  }
}

run "keeps_the_journal" {
  assert {
    condition = (
      [for stored in google_pubsub_subscription.stored : stored.cloud_storage_config[0].bucket] == [google_storage_bucket.journal.name, google_storage_bucket.journal.name] &&
      tonumber(google_storage_bucket.journal.retention_policy[0].retention_period) == 90 * 86400 &&
      google_storage_bucket.journal.force_destroy != true
    )
    error_message = "The journal and its receipts go to a bucket that keeps them for 90 days."
  }

  assert {
    condition = toset([for grant in google_storage_bucket_iam_member.journal_writer : "${grant.member} ${grant.role}"]) == toset([
      "serviceAccount:service-123456789012@gcp-sa-pubsub.iam.gserviceaccount.com roles/storage.objectCreator",
      "serviceAccount:service-123456789012@gcp-sa-pubsub.iam.gserviceaccount.com roles/storage.legacyBucketReader",
    ])
    error_message = "Pub/Sub alone writes the journal, and can't erase it."
  }

  assert {
    condition     = alltrue([for stored in google_pubsub_subscription.stored : stored.ack_deadline_seconds >= tonumber(trimsuffix(stored.cloud_storage_config[0].max_duration, "s"))])
    error_message = "Pub/Sub refuses a file that stays open for longer than the ack deadline."
  }
}

run "deploys_and_schedules" {
  assert {
    condition = alltrue([for function in local.deployed : (
      function.build_config[0].runtime == "nodejs24" &&
      strcontains(function.build_config[0].source[0].storage_source[0].object, filesha256(google_storage_bucket_object.bundle.source))
    )])
    error_message = "The object's name must carry the archive's hash, or new code is never deployed."
  }

  assert {
    condition = alltrue([
      for function in local.deployed :
      tonumber(function.service_config[0].environment_variables.RECLAIM_TIMEOUT_SECONDS) == function.service_config[0].timeout_seconds
    ])
    error_message = "The code must know its own time-out."
  }

  assert {
    condition     = local.deployed["admin"].service_config[0].timeout_seconds <= 300
    error_message = "gcloud would hang up before admin answers."
  }

  assert {
    condition = (
      keys(google_cloud_scheduler_job.this) == ["sweep"] &&
      google_cloud_scheduler_job.this["sweep"].schedule == "*/15 * * * *" &&
      google_cloud_scheduler_job.this["sweep"].http_target[0].uri == "https://sweep.example/" &&
      google_cloud_scheduler_job.this["sweep"].http_target[0].oidc_token[0].audience == "https://sweep.example"
    )
    error_message = "One job calls sweep every 15 minutes."
  }

  assert {
    condition = alltrue([for retry in google_cloud_scheduler_job.this["sweep"].retry_config : retry.retry_count <= 5 && sum([
      for attempt in range(retry.retry_count) :
      min(trimsuffix(retry.min_backoff_duration, "s") * pow(2, attempt), trimsuffix(retry.max_backoff_duration, "s"))
    ]) >= 5 * 60]) && length(google_cloud_scheduler_job.this["sweep"].retry_config) == 1
    error_message = "Scheduler's retries, of which it allows five, must outlast a cold VPC connection."
  }

  assert {
    condition     = output.rbac_flags == "--user kube-reclaim-run@acme.iam.gserviceaccount.com --user 101"
    error_message = "RBAC must bind the running account under both of its names."
  }
}
