data "google_project" "this" {
  project_id = var.project_id
}

locals {
  labels = merge({ app = var.name }, var.labels)

  apis = concat(
    ["artifactregistry", "cloudbuild", "cloudfunctions", "cloudscheduler", "iam", "logging", "monitoring", "pubsub", "run", "storage"],
    length(local.gke_projects) > 0 ? ["container"] : [],
    length(local.mounted_secrets) > 0 || local.audit_takes_token ? ["secretmanager"] : [],
    var.create_service_agents ? ["workloadidentity"] : [],
    var.vpc != null ? ["compute"] : [],
  )
}

resource "google_project_service" "this" {
  for_each = toset(var.enable_apis ? local.apis : [])

  project = var.project_id
  service = "${each.key}.googleapis.com"
  # Other things in the project may have come to rely on it.
  disable_on_destroy = false
}
