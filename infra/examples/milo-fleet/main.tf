# Milo's root and its projects, heard through the audit webhook.
# First create three secrets, so that no value enters the state: milo-ca, milo-token (for an identity with the
# permissions in docs/permissions.md) and milo-audit-token (any long random string, which the audit feed sends).

module "reclaim" {
  source = "../.."

  project_id = var.project_id
  region     = var.region
  mode       = var.mode

  clusters = [{
    name         = "milo"
    server       = var.server
    caFile       = "/secrets/milo-ca/latest"
    tokenFile    = "/secrets/milo-token/latest"
    projects     = "milo"
    projectNames = { include = var.projects }
  }]

  rules = [{ preset = "milo-quota" }]

  audit   = { enabled = true, token_secret = "milo-audit-token" }
  unblock = { enabled = var.public_unblock, public = true }

  operators             = var.operators
  notification_channels = var.notification_channels
}
