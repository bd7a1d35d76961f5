locals {
  bytes_in = { k = 1e3, M = 1e6, G = 1e9, Mi = pow(2, 20), Gi = pow(2, 30) }
  memory   = regex("^(?P<amount>[\\d.]+)(?P<unit>.+)$", var.function.memory)
  gib      = local.memory.amount * local.bytes_in[local.memory.unit] / local.bytes_in.Gi

  # The fewest that Cloud Run allows with this memory. Less than a whole CPU would limit an instance to one request at a time.
  cpus = local.gib <= 4 ? 1 : 2 * ceil(local.gib / 8)
}

resource "google_cloudfunctions2_function" "this" {
  project  = var.deployment.project_id
  location = var.deployment.region
  name     = "${var.deployment.name}-${var.function.target}"
  labels   = var.deployment.labels

  build_config {
    runtime           = "nodejs24"
    entry_point       = var.function.target
    service_account   = var.deployment.build_account
    docker_repository = var.deployment.repository

    # Without it, `prepare` would build a second time, and dependencies could run code as the build account.
    environment_variables = { NPM_CONFIG_IGNORE_SCRIPTS = "true" }

    source {
      storage_source {
        bucket = var.deployment.bundle.bucket
        object = var.deployment.bundle.object
      }
    }
  }

  service_config {
    service_account_email            = var.function.account
    ingress_settings                 = var.deployment.ingress
    timeout_seconds                  = var.function.timeout
    available_memory                 = var.function.memory
    available_cpu                    = tostring(local.cpus)
    max_instance_request_concurrency = var.function.concurrency
    max_instance_count               = var.function.max_instances

    environment_variables = {
      RECLAIM_CONFIG          = var.deployment.config
      RECLAIM_TIMEOUT_SECONDS = var.function.timeout
      # For the `gcloud` line in a message about held findings.
      RECLAIM_ADMIN_FUNCTION = "projects/${var.deployment.project_id}/locations/${var.deployment.region}/functions/${var.deployment.name}-admin"
      # The lines carry a runId already, and the metrics expect them as written.
      LOG_EXECUTION_ID = "false"
    }

    dynamic "secret_environment_variables" {
      for_each = var.function.secret_variables
      content {
        key        = secret_environment_variables.key
        project_id = var.deployment.project_number
        secret     = secret_environment_variables.value
        version    = "latest"
      }
    }

    dynamic "secret_volumes" {
      for_each = var.function.secret_files
      content {
        mount_path = "/secrets/${secret_volumes.key}"
        project_id = var.deployment.project_number
        secret     = secret_volumes.key

        dynamic "versions" {
          for_each = secret_volumes.value
          content {
            path    = versions.value
            version = versions.value
          }
        }
      }
    }

    direct_vpc_egress = var.function.vpc == null ? null : (
      var.function.vpc.all_traffic ? "VPC_EGRESS_ALL_TRAFFIC" : "VPC_EGRESS_PRIVATE_RANGES_ONLY"
    )

    dynamic "direct_vpc_network_interface" {
      for_each = var.function.vpc[*]
      content {
        network    = direct_vpc_network_interface.value.network
        subnetwork = direct_vpc_network_interface.value.subnetwork
        tags       = direct_vpc_network_interface.value.tags
      }
    }
  }

  lifecycle {
    precondition {
      condition     = local.gib >= 0.125 && local.gib <= 32
      error_message = "Cloud Run gives a function from 128Mi to 32Gi of memory, and ${var.function.target} asks for ${var.function.memory}."
    }

    precondition {
      condition     = length(var.deployment.config) <= 32000
      error_message = "The config must fit in an environment variable (32 KB). Split the clusters over two deployments."
    }
  }
}
