# Mounts follow from the paths that the clusters and the notifications name, so there is no second list.

locals {
  secret_path = "^/secrets/(?P<secret>[\\w-]+)/(?P<version>[\\w-]+)$"

  mounted_files = distinct(compact(flatten([
    [for cluster in var.clusters : [try(cluster.caFile, null), try(cluster.tokenFile, null), try(cluster.kubeconfig.path, null)]],
    [for target in var.notify : target.urlFile],
  ])))

  # Secret => its versions.
  mounted_secrets = { for file in [for path in local.mounted_files : regex(local.secret_path, path)] : file.secret => file.version... }

  audit_takes_token = var.audit.enabled && var.audit.token_secret != null
}

resource "google_secret_manager_secret_iam_member" "mounted" {
  for_each = local.mounted_secrets

  project   = var.project_id
  secret_id = each.key
  role      = "roles/secretmanager.secretAccessor"
  member    = google_service_account.run.member
}

resource "google_secret_manager_secret_iam_member" "audit_token" {
  count = local.audit_takes_token ? 1 : 0

  project   = var.project_id
  secret_id = var.audit.token_secret
  role      = "roles/secretmanager.secretAccessor"
  member    = google_service_account.publish[0].member
}
