# What each option adds, and that it adds no more.

mock_provider "google" {
  source = "./tests/mocks"
}

variables {
  project_id = "acme"
  region     = "europe-west1"
  clusters   = [{ name = "prod", gke = { project = "acme", location = "europe-west1", cluster = "main" } }]
  rules      = [{ preset = "hnc-quota" }]
}

run "opt_in_functions_stay_behind_iam" {
  variables {
    mode      = "enforce"
    operators = ["group:sre@example.com"]
    audit     = { enabled = true, invokers = ["serviceAccount:shipper@acme.iam.gserviceaccount.com"] }
    watch     = { enabled = true }
    unblock   = { enabled = true, invokers = ["domain:example.com"] }
    sizing    = { reconcile = { max_instances = 9 } }
  }

  assert {
    condition = toset([for grant in google_cloud_run_v2_service_iam_member.caller : "${grant.name} ${grant.member}"]) == toset([
      "kube-reclaim-admin group:sre@example.com",
      "kube-reclaim-reconcile group:sre@example.com",
      "kube-reclaim-sweep group:sre@example.com",
      "kube-reclaim-audit serviceAccount:shipper@acme.iam.gserviceaccount.com",
      "kube-reclaim-unblock domain:example.com",
    ])
    error_message = "Each caller reaches its own functions and no others."
  }

  assert {
    condition     = toset(values(google_cloudfunctions2_function_iam_member.operator)[*].member) == toset(["group:sre@example.com"])
    error_message = "Operators alone may read a function's settings, which gcloud does before a call."
  }

  assert {
    condition = (
      local.deployed["audit"].service_config[0].service_account_email == google_service_account.publish[0].email &&
      [for grant in google_pubsub_topic_iam_member.publisher : grant.topic if grant.member == google_service_account.publish[0].member] == ["kube-reclaim-events"]
    )
    error_message = "audit runs as an account that can only publish events."
  }

  assert {
    condition = contains(
      [for grant in google_pubsub_topic_iam_member.publisher : grant.topic if grant.member == google_service_account.run.member],
      "kube-reclaim-events",
    )
    error_message = "watch must be able to publish events."
  }

  assert {
    condition     = google_cloud_run_v2_service_iam_member.automation["watch"].member == google_service_account.invoke.member
    error_message = "Scheduler must be able to call watch."
  }

  assert {
    condition = (
      [for job in ["watch-a", "watch-b"] : google_cloud_scheduler_job.this[job].schedule] == ["0-59/10 * * * *", "5-59/10 * * * *"] &&
      alltrue([for job in ["watch-a", "watch-b"] : (
        jsondecode(base64decode(google_cloud_scheduler_job.this[job].http_target[0].body)).seconds > 5 * 60 &&
        jsondecode(base64decode(google_cloud_scheduler_job.this[job].http_target[0].body)).seconds <= 0.8 * local.deployed["watch"].service_config[0].timeout_seconds &&
        tonumber(trimsuffix(google_cloud_scheduler_job.this[job].attempt_deadline, "s")) < 10 * 60
      )])
    )
    error_message = "Each watch must outlast the start of the other job's, and end before its own next turn."
  }

  assert {
    condition = alltrue([
      for key, job in google_cloud_scheduler_job.this :
      tonumber(trimsuffix(job.attempt_deadline, "s")) > local.deployed[split("-", key)[0]].service_config[0].timeout_seconds
    ])
    error_message = "Scheduler would give up on a call that is still running."
  }

  assert {
    condition = (
      local.deployed["reconcile"].service_config[0].max_instance_count == 9 &&
      local.deployed["reconcile"].service_config[0].max_instance_request_concurrency == 64
    )
    error_message = "sizing overrides one figure and leaves the rest."
  }

  assert {
    condition = toset([
      for grant in concat(values(google_storage_bucket_iam_member.journal_reader), values(google_storage_bucket_iam_member.journal_lister)) :
      "${grant.member} ${grant.role}" if grant.bucket == google_storage_bucket.journal.name
    ]) == toset(formatlist("group:sre@example.com roles/storage.%s", ["objectViewer", "legacyBucketReader"]))
    error_message = "To fetch the journal, operators must read its files and the bucket itself."
  }

  assert {
    condition     = jsondecode(output.config).mode == "enforce"
    error_message = "The mode must reach the config."
  }
}

run "scans_and_notifies" {
  variables {
    scan   = { enabled = true }
    notify = [{ type = "slack", urlFile = "/secrets/slack-url/latest" }]
    audit  = { enabled = true, token_secret = "audit-token" }
  }

  assert {
    condition = (
      google_cloud_scheduler_job.this["scan"].schedule == "*/30 * * * *" &&
      google_cloud_scheduler_job.this["scan"].http_target[0].uri == "${output.urls.scan}/" &&
      google_cloud_run_v2_service_iam_member.automation["scan"].member == google_service_account.invoke.member
    )
    error_message = "Scheduler must call scan every 30 minutes, and be allowed to."
  }

  assert {
    condition = (
      one(local.deployed["reconcile"].service_config[0].secret_volumes).mount_path == "/secrets/slack-url" &&
      length(local.deployed["audit"].service_config[0].secret_volumes) == 0 &&
      google_secret_manager_secret_iam_member.mounted["slack-url"].member == google_service_account.run.member
    )
    error_message = "reconcile sends the messages, so it needs their URL, and audit doesn't."
  }

  assert {
    condition     = endswith(local.deployed["reconcile"].service_config[0].environment_variables.RECLAIM_ADMIN_FUNCTION, "/europe-west1/functions/${local.deployed["admin"].name}")
    error_message = "A message about held findings must name the function that approves them."
  }
}

run "public_only_when_asked" {
  variables {
    audit   = { enabled = true, token_secret = "audit-token" }
    unblock = { enabled = true, public = true }
  }

  assert {
    condition = toset([for grant in google_cloud_run_v2_service_iam_member.caller : "${grant.name} ${grant.member}"]) == toset([
      "kube-reclaim-audit allUsers", "kube-reclaim-unblock allUsers",
    ])
    error_message = "Only unblock, and audit with a token, may be reached without IAM."
  }

  assert {
    condition = flatten([
      for target, function in local.deployed :
      [for variable in function.service_config[0].secret_environment_variables : "${target} ${variable.key} ${variable.secret}"]
    ]) == ["audit RECLAIM_AUDIT_TOKEN audit-token"]
    error_message = "An audit function that is open to all must be given its token."
  }

  assert {
    condition     = google_secret_manager_secret_iam_member.audit_token[0].member == google_service_account.publish[0].member
    error_message = "audit can't start unless it may read its token."
  }
}

run "reaches_other_clusters" {
  variables {
    clusters = [
      { name = "a", gke = { project = "acme", location = "europe-west1", cluster = "a", endpoint = "private" } },
      { name = "b", gke = { project = "other", location = "us-east1-b", cluster = "b" }, mode = null },
      { name = "c", server = "https://c.example", caFile = "/secrets/c-ca/3", tokenFile = "/secrets/token/latest" },
      { name = "d", server = "https://d.example", tokenFile = "/secrets/token/latest" },
      { name = "e", kubeconfig = { path = "/secrets/e/latest" } },
    ]
    vpc   = { network = "main", subnetwork = "functions" }
    audit = { enabled = true, token_secret = "audit-token" }
  }

  assert {
    condition = toset(flatten([
      for volume in local.deployed["reconcile"].service_config[0].secret_volumes :
      [for file in volume.versions : "${volume.mount_path}/${file.path} ${volume.secret} ${file.version}"]
    ])) == toset(["/secrets/c-ca/3 c-ca 3", "/secrets/token/latest token latest", "/secrets/e/latest e latest"])
    error_message = "Each file that a cluster names must be mounted at that path."
  }

  assert {
    condition = toset([for grant in google_secret_manager_secret_iam_member.mounted : "${grant.member} ${grant.secret_id}"]) == toset(
      formatlist("%s %s", google_service_account.run.member, ["c-ca", "token", "e"])
    )
    error_message = "The running account reads the clusters' secrets and no others."
  }

  assert {
    condition     = local.deployed["reconcile"].service_config[0].direct_vpc_network_interface[0].subnetwork == "functions"
    error_message = "A private endpoint needs VPC egress."
  }

  assert {
    condition = (
      length(local.deployed["audit"].service_config[0].secret_volumes) == 0 &&
      length(local.deployed["audit"].service_config[0].direct_vpc_network_interface) == 0
    )
    error_message = "audit gets neither the clusters' credentials nor a way into the VPC."
  }

  assert {
    condition = (
      keys(google_logging_project_sink.events) == ["acme", "other"] &&
      keys(google_project_iam_member.cluster_viewer) == ["acme", "other"] &&
      strcontains(google_logging_project_sink.events["other"].filter, "cluster_name=\"b\"") &&
      !strcontains(google_logging_project_sink.events["other"].filter, "cluster_name=\"a\"")
    )
    error_message = "Each GKE project gets a sink for its own clusters."
  }
}

run "each_project_has_its_own_logging_agent" {
  variables {
    clusters = [{ name = "c", gke = { project = "third", location = "us-east1", cluster = "c" } }]
  }

  override_data {
    target = data.google_project.gke["third"]
    values = { number = "333" }
  }

  override_resource {
    target = google_logging_project_sink.events["third"]
    values = { writer_identity = "serviceAccount:service-333@gcp-sa-logging.iam.gserviceaccount.com" }
  }

  assert {
    condition = (
      google_workload_identity_service_agent.logging["third"].parent == "projects/333/locations/global/serviceProducers/logging.googleapis.com" &&
      google_pubsub_topic_iam_member.sink["third"].member == google_logging_project_sink.events["third"].writer_identity
    )
    error_message = "A sink writes as the agent of its own project."
  }
}

run "agents_that_exist_already" {
  variables {
    create_service_agents = false
  }

  assert {
    condition = (
      length(google_workload_identity_service_agent.pubsub) + length(google_workload_identity_service_agent.logging) == 0 &&
      !contains(keys(google_project_service.this), "workloadidentity")
    )
    error_message = "Without create_service_agents, the deployer needs neither that API nor its role."
  }
}
