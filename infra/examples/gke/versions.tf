terraform {
  required_version = ">= 1.9"

  required_providers {
    google = {
      source  = "hashicorp/google"
      version = ">= 7.28, < 9"
    }
  }
}

provider "google" {
  project = var.project_id
  region  = var.region
}
