terraform {
  required_version = ">= 1.9"

  required_providers {
    google = {
      source = "hashicorp/google"
      # 7.28 added google_workload_identity_service_agent.
      version = ">= 7.28, < 9"
    }
    archive = {
      source = "hashicorp/archive"
      # A version with no patterns in `excludes` would upload the whole checkout. 2.8 is the one that is tested.
      version = ">= 2.8, < 3"
    }
  }
}
