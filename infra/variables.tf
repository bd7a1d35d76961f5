variable "project_id" {
  description = "Project that holds the functions, topics and journal."
  type        = string
}

variable "region" {
  description = "Region of the functions, buckets and Scheduler jobs."
  type        = string
}

# Untyped on purpose: an object type drops a mistyped key silently, and a lost `mode` would enforce.
variable "clusters" {
  description = "The config's `clusters`. Write each file as /secrets/SECRET/VERSION, and that Secret Manager secret is mounted there."
  type        = any

  validation {
    condition     = try(length(distinct([for cluster in concat(var.clusters) : cluster.name])) == max(length(var.clusters), 1), false)
    error_message = "Give a list of one or more clusters, each with its own name."
  }

  validation {
    condition     = try(length(setsubtract(flatten([for cluster in var.clusters : keys(cluster)]), local.cluster_keys)) == 0, false)
    error_message = "Unknown key in clusters: ${try(join(", ", setsubtract(flatten([for cluster in var.clusters : keys(cluster)]), local.cluster_keys)), "not a list of objects")}."
  }

  validation {
    condition = try(alltrue([
      for cluster in var.clusters : length([for form in ["gke", "server", "kubeconfig"] : form if try(cluster[form], null) != null]) == 1
    ]), false)
    error_message = "Each cluster needs exactly one of gke, server and kubeconfig."
  }

  validation {
    condition = alltrue([
      for path in compact(flatten([
        for cluster in var.clusters : [try(cluster.caFile, null), try(cluster.tokenFile, null), try(cluster.kubeconfig.path, null)]
      ])) : can(regex(local.secret_path, path))
    ])
    error_message = "A function has no files of yours. Write caFile, tokenFile and kubeconfig.path as /secrets/SECRET/VERSION, such as /secrets/milo-token/latest."
  }
}

variable "rules" {
  description = "The config's `rules`: presets, overrides of presets and your own rules."
  type        = any

  validation {
    condition     = try(length(concat(var.rules)) > 0 && alltrue([for rule in var.rules : can(rule.preset) || can(rule.type)]), false)
    error_message = "Give a list of one or more rules, each with a preset or a type."
  }
}

variable "mode" {
  description = "`dry-run` reports what it would release; `enforce` releases it."
  type        = string
  default     = "dry-run"
  nullable    = false

  validation {
    condition     = contains(["dry-run", "enforce"], var.mode)
    error_message = "The mode is dry-run or enforce."
  }
}

# tflint-ignore: terraform_unused_declarations
variable "config_version" {
  description = "Changes nothing: every version of the config behaves alike."
  type        = number
  default     = 2
  nullable    = false

  validation {
    condition     = contains([1, 2], var.config_version)
    error_message = "The config's version is 1 or 2."
  }
}

variable "settings" {
  description = "The config's `brake`, `concurrency`, `requestTimeout`, `scan`, `state` and `watch`."
  type        = any
  default     = {}
  nullable    = false

  validation {
    condition     = length(setsubtract(keys(var.settings), ["brake", "concurrency", "requestTimeout", "scan", "state", "watch"])) == 0
    error_message = "Only brake, concurrency, requestTimeout, scan, state and watch go in settings."
  }
}

variable "name" {
  description = "Prefix of every resource's name. Change it to deploy twice in one project."
  type        = string
  default     = "kube-reclaim"
  nullable    = false

  validation {
    condition     = can(regex("^[a-z][a-z0-9-]{0,20}[a-z0-9]$", var.name))
    error_message = "Use 2 to 22 lower-case letters, digits and hyphens, so that the account names fit."
  }

  validation {
    condition     = !can(regex("^goog|google", var.name))
    error_message = "Pub/Sub refuses names that start with goog, and Cloud Storage those that contain google."
  }
}

variable "bundle_dir" {
  description = "Changes nothing: the functions are built from the source beside this module."
  type        = string
  default     = null
}

variable "operators" {
  description = "IAM members who may follow the runbooks: call the functions, and read the journal, the dead letters and the project's logs."
  type        = set(string)
  default     = []
  nullable    = false

  validation {
    condition     = length(setintersection(var.operators, local.everyone)) == 0
    error_message = "Operators can lift the brake, so they may not be the public."
  }
}

variable "scan" {
  description = "Scans each cluster for what is stuck, every `minutes`."
  type        = object({ enabled = bool, minutes = optional(number, 30) })
  default     = { enabled = false }
  nullable    = false

  validation {
    condition     = contains([5, 10, 15, 20, 30, 60], var.scan.minutes)
    error_message = "Use 5, 10, 15, 20, 30 or 60 minutes."
  }
}

variable "notify" {
  description = "The config's `notify`. Write each `urlFile` as /secrets/SECRET/VERSION, and that Secret Manager secret is mounted there."
  type        = any
  default     = []
  nullable    = false

  validation {
    condition     = try(alltrue([for target in concat(var.notify) : can(regex(local.secret_path, target.urlFile))]), false)
    error_message = "Give a list of targets, each with a urlFile such as /secrets/slack-url/latest. The URL is a secret, so it stays out of the state."
  }
}

variable "audit" {
  description = "The audit webhook. Callers are IAM `invokers`, or else anyone who has the token in the secret `token_secret`."
  type = object({
    enabled      = bool
    invokers     = optional(set(string), [])
    token_secret = optional(string)
  })
  default  = { enabled = false }
  nullable = false

  validation {
    condition     = length(setintersection(var.audit.invokers, local.everyone)) == 0
    error_message = "To take calls from outside IAM, set token_secret."
  }

  validation {
    condition     = !var.audit.enabled || (length(var.audit.invokers) > 0) != (var.audit.token_secret != null)
    error_message = "Set either invokers or token_secret: both use the Authorization header."
  }
}

variable "watch" {
  description = "Watches the clusters without a break, for those that have no audit feed. Keeps one instance busy."
  type        = object({ enabled = bool })
  default     = { enabled = false }
  nullable    = false
}

variable "unblock" {
  description = "Lets tenants free their own quota. With `public`, their Kubernetes token is the only check."
  type = object({
    enabled  = bool
    public   = optional(bool, false)
    invokers = optional(set(string), [])
  })
  default  = { enabled = false }
  nullable = false

  validation {
    condition     = length(setintersection(var.unblock.invokers, local.everyone)) == 0
    error_message = "To open unblock to everyone, set public = true."
  }
}

variable "vpc" {
  description = "Direct VPC egress, for private API servers. `all_traffic` sends public addresses through the VPC too."
  type = object({
    network     = string
    subnetwork  = string
    tags        = optional(list(string))
    all_traffic = optional(bool, false)
  })
  default = null

  validation {
    condition     = var.vpc != null || !contains([for cluster in var.clusters : try(cluster.gke.endpoint, "")], "private")
    error_message = "A cluster with gke.endpoint = \"private\" can only be reached through a VPC."
  }
}

variable "ingress" {
  description = "Where calls may come from. Anything but ALLOW_ALL also blocks `gcloud functions call` from a laptop."
  type        = string
  default     = "ALLOW_ALL"
  nullable    = false
}

variable "sizing" {
  description = "Overrides by function, such as `{ reconcile = { max_instances = 10 } }`."
  type = map(object({
    memory        = optional(string)
    concurrency   = optional(number)
    max_instances = optional(number)
  }))
  default  = {}
  nullable = false

  validation {
    condition     = length(setsubtract(keys(var.sizing), keys(local.targets))) == 0
    error_message = "The functions are ${join(", ", keys(local.targets))}."
  }

  validation {
    condition     = alltrue([for size in var.sizing : can(regex("^\\d+([.]\\d+)?(k|M|G|Mi|Gi)$", size.memory)) if size.memory != null])
    error_message = "Write memory as in 512Mi or 2Gi. The units are k, M, G, Mi and Gi."
  }
}

variable "sweep_minutes" {
  description = "Minutes between sweeps. The alerts' windows follow it."
  type        = number
  default     = 15
  nullable    = false

  validation {
    condition     = contains([5, 10, 15, 20, 30, 60], var.sweep_minutes)
    error_message = "Use 5, 10, 15, 20, 30 or 60."
  }
}

variable "journal_retention_days" {
  description = "Days for which a journal file can't be deleted, and after which it is."
  type        = number
  default     = 90
  nullable    = false

  validation {
    condition     = var.journal_retention_days >= 1 && floor(var.journal_retention_days) == var.journal_retention_days
    error_message = "Use a whole number of days, 1 or more."
  }
}

variable "notification_channels" {
  description = "Monitoring channels (projects/P/notificationChannels/ID). With none, alerts show only in the console."
  type        = list(string)
  default     = []
  nullable    = false
}

variable "release_spike_per_hour" {
  description = "More releases than this in an hour, over all clusters, raise an alert."
  type        = number
  default     = 500
  nullable    = false
}

variable "runbook_url" {
  description = "Where your team reads docs/runbooks.md. Default: a copy in the source bucket."
  type        = string
  default     = null
}

variable "enable_apis" {
  description = "Whether the module enables the Google APIs that it needs."
  type        = bool
  default     = true
  nullable    = false
}

variable "create_service_agents" {
  description = "Whether the module has Google create Pub/Sub's and Logging's agents. Turn it off only where they exist."
  type        = bool
  default     = true
  nullable    = false
}

variable "labels" {
  description = "Labels for every resource that takes them."
  type        = map(string)
  default     = {}
  nullable    = false
}
