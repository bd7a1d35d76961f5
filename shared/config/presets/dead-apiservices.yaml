# Deletes the APIServices that an uninstalled extension left behind, each of which keeps every namespace from terminating.
name: dead-apiservices
type: claim
dangerous: true
risk: >-
  If the extension stored objects and comes back, namespaces may have been deleted without them. Its API is gone until
  the APIService is applied again.

holder: { group: apiregistration.k8s.io, kind: APIService }
# One without a Service is local: the API server itself serves it. The hour is for an extension that is being reinstalled.
when: >-
  self.?spec.?service.orValue(null) != null &&
  self.?status.?conditions.orValue([]).exists(c,
    c.type == "Available" && c.status == "False" && now - timestamp(c.lastTransitionTime) >= duration("1h"))
grace: { byName: 0s, byUid: 0s }

owner:
  kind: Service
  namespace: { cel: self.spec.service.namespace }
  name: { cel: self.spec.service.name }
