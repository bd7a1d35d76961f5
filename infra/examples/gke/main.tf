# One GKE cluster, heard through its audit log.

module "reclaim" {
  source = "../.."

  project_id = var.project_id
  region     = var.region
  mode       = var.mode

  clusters = [{
    name = var.cluster
    gke  = { project = var.project_id, location = coalesce(var.cluster_location, var.region), cluster = var.cluster }
  }]

  # A file, so that `reclaim rbac --config` reads the same rules.
  rules = yamldecode(file("${path.module}/reclaim.yaml")).rules

  operators             = var.operators
  notification_channels = var.notification_channels
}
