# Mistakes that must stop the plan. A run has one for each of several variables, since every run starts the provider anew.

mock_provider "google" {
  source = "./tests/mocks"
}

variables {
  project_id = "acme"
  region     = "europe-west1"
  clusters   = [{ name = "prod", gke = { project = "acme", location = "europe-west1", cluster = "main" } }]
  rules      = [{ preset = "hnc-quota" }]
}

run "values_out_of_range" {
  command = plan
  variables {
    clusters       = []
    rules          = []
    mode           = "enforced"
    config_version = 3
    name           = "my-google-reclaim"
    scan           = { enabled = true, minutes = 7 }
    sizing         = { reconcile = { memory = "8GB" } }
  }
  expect_failures = [var.clusters, var.rules, var.mode, var.config_version, var.name, var.scan, var.sizing]
}

run "mistyped_keys" {
  command = plan
  variables {
    clusters = [{ name = "a", server = "https://a.example", mdoe = "dry-run" }]
    settings = { mode = "enforce" }
    sizing   = { reconciler = { max_instances = 1 } }
  }
  expect_failures = [var.clusters, var.settings, var.sizing]
}

run "public_by_the_back_door" {
  command = plan
  variables {
    operators = ["allAuthenticatedUsers"]
    audit     = { enabled = true, invokers = ["allUsers"] }
    unblock   = { enabled = true, invokers = ["allUsers"] }
  }
  expect_failures = [var.operators, var.audit, var.unblock]
}

run "nothing_to_reach_or_to_admit" {
  command = plan
  variables {
    clusters = [{ name = "a" }]
    audit    = { enabled = true }
  }
  expect_failures = [var.clusters, var.audit]
}

run "files_that_are_not_mounted" {
  command = plan
  variables {
    clusters = [{ name = "a", server = "https://a.example", tokenFile = "./token" }]
    notify   = [{ type = "slack", urlEnv = "SLACK_URL" }]
  }
  expect_failures = [var.clusters, var.notify]
}

run "cluster_named_twice" {
  command = plan
  variables {
    clusters = [{ name = "a", server = "https://a.example" }, { name = "a", server = "https://b.example" }]
  }
  expect_failures = [var.clusters]
}

run "private_endpoint_with_no_vpc" {
  command = plan
  variables {
    clusters = [{ name = "a", gke = { project = "acme", location = "europe-west1", cluster = "a", endpoint = "private" } }]
  }
  expect_failures = [var.vpc]
}

run "bundle_dir_draws_a_warning" {
  command = plan
  variables {
    bundle_dir = "../dist/deploy"
  }
  expect_failures = [check.bundle_dir]
}
