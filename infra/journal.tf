# Pub/Sub writes the journal, so the account that releases records can neither read nor erase it.

resource "google_storage_bucket" "journal" {
  project                     = var.project_id
  name                        = "${var.project_id}-${var.name}-journal"
  location                    = var.region
  labels                      = local.labels
  uniform_bucket_level_access = true
  public_access_prevention    = "enforced"

  # Pub/Sub writes each file once, under a new name, so the policy is never in its way.
  retention_policy {
    retention_period = var.journal_retention_days * 86400
  }

  lifecycle_rule {
    condition {
      age = var.journal_retention_days
    }
    action {
      type = "Delete"
    }
  }

  depends_on = [google_project_service.this]
}

resource "google_storage_bucket_iam_member" "journal_writer" {
  for_each = toset(["roles/storage.objectCreator", "roles/storage.legacyBucketReader"])

  bucket = google_storage_bucket.journal.name
  role   = each.key
  member = local.pubsub_agent

  # See agents.tf.
  depends_on = [module.first_function]
}

resource "google_storage_bucket_iam_member" "journal_reader" {
  for_each = var.operators

  bucket = google_storage_bucket.journal.name
  role   = "roles/storage.objectViewer"
  member = each.key
}

# `gcloud storage rsync` starts by reading the bucket itself, which objectViewer doesn't allow.
resource "google_storage_bucket_iam_member" "journal_lister" {
  for_each = var.operators

  bucket = google_storage_bucket.journal.name
  role   = "roles/storage.legacyBucketReader"
  member = each.key
}

# No dead letters here: a record that can't be written must wait, for as long as Pub/Sub allows.
resource "google_pubsub_subscription" "stored" {
  # Both lie in the same daily folders, so that a copy of one day has its records with their receipts.
  for_each = { journal = ".jsonl", receipts = ".jsonl.receipts" }

  project                    = var.project_id
  name                       = google_pubsub_topic.this[each.key].name
  topic                      = google_pubsub_topic.this[each.key].id
  labels                     = local.labels
  ack_deadline_seconds       = 300
  message_retention_duration = "${31 * 86400}s"

  # The default format is text, one message a line, which makes each file JSON Lines.
  cloud_storage_config {
    bucket                   = google_storage_bucket.journal.name
    filename_datetime_format = "YYYY-MM-DD/hh_mm_ssZ"
    filename_suffix          = each.value
    max_duration             = "60s"
  }

  expiration_policy {
    ttl = ""
  }

  depends_on = [google_storage_bucket_iam_member.journal_writer]
}

# For the runbook journal-stalled.
resource "google_pubsub_subscription_iam_member" "stored_viewer" {
  for_each = { for pair in setproduct(keys(google_pubsub_subscription.stored), var.operators) : join(" ", pair) => pair }

  project      = var.project_id
  subscription = google_pubsub_subscription.stored[each.value[0]].name
  role         = "roles/pubsub.viewer"
  member       = each.value[1]
}
