variable "clusters" {
  description = "The GKE clusters whose audit entries may pass."
  type        = list(object({ project = string, location = string, cluster = string }))
}

variable "rules" {
  description = "The config's `rules`."
  type        = any

  validation {
    condition     = alltrue([for rule in var.rules : contains(keys(local.presets), rule.preset) if can(rule.preset)])
    error_message = "A rule names an unknown preset. There are: ${join(", ", keys(local.presets))}."
  }
}

variable "presets_dir" {
  description = "The folder of preset files."
  type        = string
}

variable "own_users" {
  description = "The names under which kube-reclaim's own writes are logged."
  type        = list(string)
}
