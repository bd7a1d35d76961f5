# The document that the functions read from RECLAIM_CONFIG.

locals {
  cluster_keys = ["name", "gke", "kubeconfig", "server", "caFile", "tokenFile", "projects", "projectNames", "mode"]

  # Terraform spells "not set" as null, which the config parser refuses.
  clusters = [for cluster in var.clusters : { for key, value in cluster : key => value if value != null }]
  rules    = [for rule in var.rules : { for key, value in rule : key => value if value != null }]
  notify   = [for target in var.notify : { for key, value in target : key => value if value != null }]

  config = jsonencode(merge({ for key, value in var.settings : key => value if value != null }, {
    mode     = var.mode
    clusters = local.clusters
    rules    = local.rules
    notify   = local.notify
    journal = {
      topic         = google_pubsub_topic.this["journal"].name
      receiptsTopic = google_pubsub_topic.this["receipts"].name
    }
    pubsub = {
      project    = var.project_id
      events     = google_pubsub_topic.this["events"].name
      shards     = google_pubsub_topic.this["shards"].name
      recheck    = google_pubsub_topic.this["recheck"].name
      deadLetter = google_pubsub_topic.this["dead"].name
      # A shard's `force` and running counts are believed only from this subscription.
      # Subscriptions are named after their topics. Referring to this one would be a cycle, as it needs the function's URL.
      shardsSubscription = google_pubsub_topic.this["shards"].name
    }
  }))
}
