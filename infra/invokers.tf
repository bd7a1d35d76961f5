# Who may call what. A second-generation function checks run.invoker on its Cloud Run service.

locals {
  everyone = ["allUsers", "allAuthenticatedUsers"]

  callers = {
    reconcile = var.operators
    sweep     = var.operators
    scan      = var.operators
    admin     = var.operators
    watch     = []
    # An API server can't mint Google tokens, so with a shared token the function checks callers itself.
    audit   = local.audit_takes_token ? ["allUsers"] : var.audit.invokers
    unblock = var.unblock.public ? ["allUsers"] : var.unblock.invokers
  }

  caller_grants = merge([
    for target in keys(local.functions) : {
      for member in local.callers[target] : "${target} ${member}" => { target = target, member = member }
    }
  ]...)
}

resource "google_cloud_run_v2_service_iam_member" "automation" {
  for_each = setintersection(keys(local.functions), ["reconcile", "scan", "sweep", "watch"])

  project  = var.project_id
  location = var.region
  name     = local.deployed[each.key].name
  role     = "roles/run.invoker"
  member   = google_service_account.invoke.member
}

resource "google_cloud_run_v2_service_iam_member" "caller" {
  for_each = local.caller_grants

  project  = var.project_id
  location = var.region
  name     = local.deployed[each.value.target].name
  role     = "roles/run.invoker"
  member   = each.value.member
}

# `gcloud functions call` reads the function to learn its URL.
resource "google_cloudfunctions2_function_iam_member" "operator" {
  for_each = { for key, grant in local.caller_grants : key => grant if contains(["admin", "reconcile", "scan", "sweep"], grant.target) }

  project        = var.project_id
  location       = var.region
  cloud_function = local.deployed[each.value.target].name
  role           = "roles/cloudfunctions.viewer"
  member         = each.value.member
}

# What the runbooks read. Logs, Scheduler's jobs and dashboards can be granted only for the whole project.
resource "google_project_iam_member" "operator" {
  for_each = {
    for pair in setproduct(["roles/cloudscheduler.viewer", "roles/logging.viewer", "roles/monitoring.viewer"], var.operators) :
    join(" ", pair) => pair
  }

  project = var.project_id
  role    = each.value[0]
  member  = each.value[1]
}

# Pub/Sub signs each push as the invoking account.
resource "google_service_account_iam_member" "push_token" {
  service_account_id = google_service_account.invoke.name
  role               = "roles/iam.serviceAccountTokenCreator"
  member             = local.pubsub_agent

  # See agents.tf.
  depends_on = [module.first_function]
}
