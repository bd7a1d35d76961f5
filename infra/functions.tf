locals {
  targets = {
    # Events that reach one instance together share a run, so a burst is cheapest on few instances.
    reconcile = { timeout = 300, memory = "1Gi", concurrency = 64, max_instances = 5 }
    sweep     = { timeout = 180, memory = "512Mi", concurrency = 2, max_instances = 1 }
    # Only publishes shards, like sweep. The scanning is reconcile's.
    scan = { timeout = 180, memory = "512Mi", concurrency = 2, max_instances = 1 }
    # `gcloud functions call` hangs up after 300 seconds.
    admin = { timeout = 300, memory = "1Gi", concurrency = 2, max_instances = 2 }
    audit = { timeout = 60, memory = "512Mi", concurrency = 16, max_instances = 3 }
    # Overlapping calls share an instance, so the overlap costs nothing.
    watch = { timeout = 480, memory = "512Mi", concurrency = 4, max_instances = 2 }
    # May be public: the cap bounds both the bill and the load on the API server.
    unblock = { timeout = 60, memory = "512Mi", concurrency = 8, max_instances = 2 }
  }

  opted_in = { scan = var.scan.enabled, audit = var.audit.enabled, watch = var.watch.enabled, unblock = var.unblock.enabled }

  functions = {
    for target, defaults in local.targets : target => merge(
      defaults,
      { for key, value in try(var.sizing[target], {}) : key => value if value != null },
      {
        target = target
        # audit only publishes, so it gets no way into a cluster.
        account          = target == "audit" ? google_service_account.publish[0].email : google_service_account.run.email
        secret_variables = target == "audit" && local.audit_takes_token ? { RECLAIM_AUDIT_TOKEN = var.audit.token_secret } : {}
        secret_files     = { for secret, versions in local.mounted_secrets : secret => versions if target != "audit" }
        vpc              = target == "audit" ? null : var.vpc
      },
    ) if lookup(local.opted_in, target, true)
  }

  deployment = {
    project_id     = var.project_id
    project_number = data.google_project.this.number
    region         = var.region
    name           = var.name
    labels         = local.labels
    ingress        = var.ingress
    config         = local.config
    build_account  = google_service_account.build.name
    repository     = google_artifact_registry_repository.images.id
    bundle         = { bucket = google_storage_bucket_object.bundle.bucket, object = google_storage_bucket_object.bundle.name }
  }

  # Target => its function's resource.
  deployed = merge({ sweep = module.first_function.function }, { for target, made in module.function : target => made.function })
}

# A region's first functions race to create Google's bucket for their sources, and the losers fail. So one goes ahead:
# sweep, which writes nothing and so need not wait for the journal.
module "first_function" {
  source = "./modules/function"

  deployment = local.deployment
  function   = local.functions.sweep

  depends_on = [
    google_artifact_registry_repository_iam_member.build,
    google_project_iam_member.build_logs,
    google_project_iam_member.build_source,
    google_secret_manager_secret_iam_member.mounted,
    google_workload_identity_service_agent.logging,
    google_workload_identity_service_agent.pubsub,
  ]
}

module "function" {
  source   = "./modules/function"
  for_each = { for target, function in local.functions : target => function if target != "sweep" }

  deployment = local.deployment
  function   = each.value

  depends_on = [
    module.first_function,
    google_project_iam_member.cluster_viewer,
    # A topic with no subscription acknowledges a message and drops it.
    google_pubsub_subscription.dead,
    google_pubsub_subscription.stored,
    google_pubsub_topic_iam_member.publisher,
    google_secret_manager_secret_iam_member.audit_token,
  ]
}
