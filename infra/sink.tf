# A sink sees only its own project, so each project with a GKE cluster gets one.

locals {
  # By key, since `can`, `try` and `lookup` give no answer until the apply if that apply also makes the cluster.
  gke_blocks   = flatten([for cluster in var.clusters : [for key, value in cluster : value if key == "gke"]])
  gke_clusters = [for gke in local.gke_blocks : gke if gke != null]
  gke_projects = toset([for gke in local.gke_clusters : gke.project])
}

module "sink_filter" {
  source   = "./modules/sink-filter"
  for_each = local.gke_projects

  clusters    = [for gke in local.gke_clusters : gke if gke.project == each.key]
  rules       = local.rules
  presets_dir = "${local.checkout}/shared/config/presets"
  own_users   = local.rbac_users
}

resource "google_logging_project_sink" "events" {
  for_each = local.gke_projects

  project                = each.key
  name                   = "${var.name}-to-${var.project_id}"
  description            = "Deletions and moves that ${var.name}'s rules care about."
  destination            = "pubsub.googleapis.com/${google_pubsub_topic.this["events"].id}"
  filter                 = module.sink_filter[each.key].filter
  unique_writer_identity = true

  lifecycle {
    postcondition {
      condition     = self.writer_identity == local.logging_agents[each.key]
      error_message = "The sink writes as ${self.writer_identity}, but the grants went to ${local.logging_agents[each.key]}. It will export nothing."
    }
  }

  # A sink that may not publish yet loses entries, and Google mails the project's owners about it.
  depends_on = [google_project_iam_member.sink, google_pubsub_topic_iam_member.sink, google_pubsub_subscription.push]
}

resource "google_pubsub_topic_iam_member" "sink" {
  for_each = local.gke_projects

  project = var.project_id
  topic   = google_pubsub_topic.this["events"].name
  role    = "roles/pubsub.publisher"
  member  = local.logging_agents[each.key]

  # See agents.tf.
  depends_on = [module.first_function]
}

# Google's guide to routing logs asks for this on the destination's project, whatever the destination.
resource "google_project_iam_member" "sink" {
  for_each = local.gke_projects

  project = var.project_id
  role    = "roles/logging.logWriter"
  member  = local.logging_agents[each.key]

  # See agents.tf.
  depends_on = [module.first_function]
}
