# Corrects a ResourceQuota's usage when Kubernetes' quota controller has fallen behind, or has stopped.
name: resource-quota
type: recount
risk: 'Low: it writes only figures that it has counted in full, and the quota controller writes its own over them.'

holder: { kind: ResourceQuota }

# A quota is charged before the object is stored. This outlasts the 34 s that the API server gives a create.
confirmAfter: 35s
