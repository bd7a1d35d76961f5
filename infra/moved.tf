# Addresses from version 0.1, so that an upgrade replaces nothing.

moved {
  from = google_cloudfunctions2_function.this["sweep"]
  to   = module.first_function.google_cloudfunctions2_function.this
}

moved {
  from = google_cloudfunctions2_function.this["reconcile"]
  to   = module.function["reconcile"].google_cloudfunctions2_function.this
}

moved {
  from = google_cloudfunctions2_function.this["admin"]
  to   = module.function["admin"].google_cloudfunctions2_function.this
}

moved {
  from = google_cloudfunctions2_function.this["audit"]
  to   = module.function["audit"].google_cloudfunctions2_function.this
}

moved {
  from = google_cloudfunctions2_function.this["watch"]
  to   = module.function["watch"].google_cloudfunctions2_function.this
}

moved {
  from = google_cloudfunctions2_function.this["unblock"]
  to   = module.function["unblock"].google_cloudfunctions2_function.this
}

moved {
  from = google_pubsub_subscription.journal
  to   = google_pubsub_subscription.stored["journal"]
}

moved {
  from = google_secret_manager_secret_iam_member.cluster
  to   = google_secret_manager_secret_iam_member.mounted
}
