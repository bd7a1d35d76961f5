# Releases the Milo ResourceClaims of objects that no longer exist.
name: milo-quota
type: claim
risk: >-
  An owner that is made again at that very moment is not charged until its claim has been put back.

# Milo treats a claim as its own only when both markers match. Services make claims without them, and such a claim
# can name an owner in another control plane, which would seem gone.
holder:
  group: quota.miloapis.com
  kind: ResourceClaim
  labelSelector: quota.miloapis.com/auto-created=true
when: self.metadata.?annotations[?"quota.miloapis.com/created-by"].orValue("") == "claim-creation-plugin"

owner:
  group: { cel: 'self.spec.resourceRef.?apiGroup.orValue("")' }
  kind: { cel: self.spec.resourceRef.kind }
  name: { cel: self.spec.resourceRef.name }
  namespace: { cel: 'self.spec.resourceRef.?namespace.orValue("")' }

# Milo adds the ownerReference only after it has seen the owner stored, so a claim with one need not wait.
grace: { byUid: 0s }
releaseSuperseded: true
# An owner that comes back is given a new claim.
confirmAfter: 0s

lookup:
  fields: { kind: spec.resourceRef.kind, namespace: spec.resourceRef.namespace, name: spec.resourceRef.name }

policies:
  group: quota.miloapis.com
  kind: ClaimCreationPolicy
  ownerKind: >-
    cel.bind(r, self.spec.trigger.resource,
      r.kind + (r.apiVersion.contains("/") ? "." + r.apiVersion.split("/")[0] : ""))

holds: >-
  self.?status.?allocations.orValue([]).filter(a, a.status == "Granted").map(a, {
    "quota": self.spec.consumerRef.kind + " " + self.spec.consumerRef.name,
    "amounts": {a.resourceType: a.?allocatedAmount.orValue(0)}
  })

# A bucket totals the granted allocations of one consumer and one resource type.
buckets:
  group: quota.miloapis.com
  kind: AllowanceBucket
  used: status.allocated
  limit: status.limit
  label: self.spec.resourceType + " for " + self.spec.consumerRef.kind + " " + self.spec.consumerRef.name
  key: >-
    cel.bind(c, self.spec.consumerRef,
      [self.spec.resourceType, c.?apiGroup.orValue(""), c.kind, c.?namespace.orValue(""), c.name].join(" "))
  charges: >-
    cel.bind(c, self.spec.consumerRef,
      self.?status.?allocations.orValue([]).filter(a, a.status == "Granted").map(a, {
        "key": [a.resourceType, c.?apiGroup.orValue(""), c.kind, c.?namespace.orValue(""), c.name].join(" "),
        "amount": a.?allocatedAmount.orValue(0)
      }))
