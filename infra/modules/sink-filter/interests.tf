# Which changes the rules need to hear about, each as { group, kind, on }. `*` stands for any group, or any kind.
# Terraform can't run the rules' own code, so a test holds this to `Rule.interests`.

locals {
  presets = { for name in fileset(var.presets_dir, "*.yaml") : trimsuffix(name, ".yaml") => yamldecode(file("${var.presets_dir}/${name}")) }
  layers  = [for rule in var.rules : { preset = try(local.presets[rule.preset], {}), own = rule }]

  # A rule over its preset. Only groups and kinds matter here, and they lie one level down.
  rules = [for layer in local.layers : merge(layer.preset, layer.own, {
    for key in ["holder", "owner", "hierarchy", "members"] :
    key => merge(try(layer.preset[key], {}), try(layer.own[key], {})) if can(layer.preset[key]) || can(layer.own[key])
  })]

  any_kind = { group = "*", kind = "*" }

  # A claim with no `owner` goes by its ownerReferences, which may be of any kind, unless it goes by `usedBy`.
  owners = [for rule in local.rules : flatten([
    try(rule.owner, []),
    try(rule.ledgers[*].owner, []),
    rule.type == "claim" && !can(rule.owner) && (!can(rule.usedBy) || can(rule.ownerKinds)) ? [local.any_kind] : [],
  ])]

  owner_kinds = flatten([for index, rule in local.rules : try(
    [for name in rule.ownerKinds : regex("^(?P<kind>[^.]+)[.]?(?P<group>.*)$", name) if length(local.owners[index]) > 0],
    [for owner in local.owners[index] : [owner, local.any_kind][can(owner.kind.cel) || can(owner.group.cel) ? 1 : 0]],
  )])

  # A kind that `ownerKinds` leaves out is never read.
  user_kinds = flatten([for rule in local.rules : [
    for user in try(rule.usedBy, []) : { group = try(user.group, ""), kind = user.kind } if try(contains(
      [for name in rule.ownerKinds : trimsuffix(name, ".core")],
      trimsuffix(trimsuffix("${user.kind}.${try(user.group, "")}", "."), ".core"),
    ), true)
  ]])

  heard_kinds = flatten([
    [for kind in local.owner_kinds : { of = kind, on = ["deleted"] }],
    [for kind in local.user_kinds : { of = kind, on = ["deleted"] }],
    [for rule in local.rules : {
      of = rule.members
      on = try(rule.members.moves, false) ? ["deleted", "terminating", "written"] : ["deleted"]
    } if rule.type == "total"],
    [for rule in local.rules : { of = rule.holder, on = ["deleted", "terminating"] } if rule.type == "finalizer"],
    [for rule in local.rules : [
      { of = rule.hierarchy, on = ["deleted", "terminating", "written"] },
      { of = rule.members, on = ["deleted"] },
      { of = { kind = "Namespace" }, on = ["deleted"] },
    ] if rule.type == "rollup"],
  ])

  interests = distinct([for heard in local.heard_kinds : {
    group = replace(try(heard.of.group, ""), "/^core$/", "")
    kind  = heard.of.kind
    on    = heard.on
  }])
}
