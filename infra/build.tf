# The functions are uploaded as source, and Google's buildpack bundles them with the `gcp-build` script. So nothing is
# built on the user's machine. For `source = "git::…//infra"`, Terraform fetches the whole repository.

locals {
  checkout = "${path.module}/.."

  # "." is the checkout itself.
  uploaded = [".", "cli", "functions", "scripts", "shared", "LICENSE", "package.json", "package-lock.json", "tsconfig.json"]

  # A checkout may hold journals and credentials, so only those names may pass, and archive_file can only exclude.
  # Any other name is a bare prefix of one of them, or goes on from a prefix with a character that none of them has there.
  prefixes = toset(flatten([for name in local.uploaded : [for size in range(length(name) + 1) : substr(name, 0, size)]]))
  not_uploaded = setunion(setsubtract(local.prefixes, local.uploaded), [
    for prefix in local.prefixes :
    format("%s[!%s/]*", prefix, join("", sort([for name in local.uploaded : substr(name, length(prefix), 1) if startswith(name, prefix)])))
  ])
}

data "archive_file" "bundle" {
  type        = "zip"
  source_dir  = local.checkout
  excludes    = local.not_uploaded
  output_path = "${path.root}/.terraform/${var.project_id}-${var.name}.zip"
  # Otherwise the hash would depend on the umask of whoever checked it out.
  output_file_mode = "0644"
}

check "bundle_dir" {
  assert {
    condition     = var.bundle_dir == null
    error_message = "bundle_dir changes nothing: the functions are built from the source beside this module. Remove it."
  }
}

resource "google_storage_bucket" "source" {
  project                     = var.project_id
  name                        = "${var.project_id}-${var.name}-source"
  location                    = var.region
  labels                      = local.labels
  uniform_bucket_level_access = true
  public_access_prevention    = "enforced"
  force_destroy               = true

  depends_on = [google_project_service.this]
}

resource "google_storage_bucket_object" "bundle" {
  bucket = google_storage_bucket.source.name
  # A function is redeployed when the name changes, not when the content does.
  name   = "functions-${data.archive_file.bundle.output_sha256}.zip"
  source = data.archive_file.bundle.output_path
}

# A repository of its own keeps the build account away from other functions' images.
resource "google_artifact_registry_repository" "images" {
  project       = var.project_id
  location      = var.region
  repository_id = var.name
  format        = "DOCKER"
  labels        = local.labels

  cleanup_policies {
    id     = "delete-old"
    action = "DELETE"
    condition {
      older_than = "${30 * 86400}s"
    }
  }

  cleanup_policies {
    id     = "keep-recent"
    action = "KEEP"
    most_recent_versions {
      keep_count = 3
    }
  }

  depends_on = [google_project_service.this]
}

resource "google_artifact_registry_repository_iam_member" "build" {
  project    = var.project_id
  location   = var.region
  repository = google_artifact_registry_repository.images.repository_id
  role       = "roles/artifactregistry.writer"
  member     = google_service_account.build.member
}

resource "google_project_iam_member" "build_logs" {
  project = var.project_id
  role    = "roles/logging.logWriter"
  member  = google_service_account.build.member
}

# The build reads Google's copy of the source, in a bucket that exists only after the first deployment.
# Without the condition this role would open the journal too.
resource "google_project_iam_member" "build_source" {
  project = var.project_id
  role    = "roles/storage.objectViewer"
  member  = google_service_account.build.member

  condition {
    title = "${var.name}-function-sources"
    expression = join(" || ", [
      for prefix in ["gcf-v2-sources-", "gcf-v2-uploads-", "run-sources-", "${google_storage_bucket.source.name}/"] :
      "resource.name.startsWith(\"projects/_/buckets/${prefix}\")"
    ])
  }
}
