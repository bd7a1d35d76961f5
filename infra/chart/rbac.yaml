# What `reclaim rbac` prints, for the chart to choose from. Don't edit it: run `npm run chart:rbac`.
# A preset's rules stand under their namespace: "" for the ClusterRole, and "included" for each of its namespaces.include.

scan:
  - {apiGroups: [""], resources: [configmaps], verbs: [get, list]}
  - {apiGroups: [""], resources: [endpoints], verbs: [get, list]}
  - {apiGroups: [""], resources: [limitranges], verbs: [get, list]}
  - {apiGroups: [""], resources: [namespaces], verbs: [get, list]}
  - {apiGroups: [""], resources: [nodes], verbs: [get, list]}
  - {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [get, list]}
  - {apiGroups: [""], resources: [persistentvolumes], verbs: [get, list]}
  - {apiGroups: [""], resources: [pods], verbs: [get, list]}
  - {apiGroups: [""], resources: [podtemplates], verbs: [get, list]}
  - {apiGroups: [""], resources: [replicationcontrollers], verbs: [get, list]}
  - {apiGroups: [""], resources: [resourcequotas], verbs: [get, list]}
  - {apiGroups: [""], resources: [secrets], verbs: [get, list]}
  - {apiGroups: [""], resources: [serviceaccounts], verbs: [get, list]}
  - {apiGroups: [""], resources: [services], verbs: [get, list]}
  - {apiGroups: [admissionregistration.k8s.io], resources: [mutatingwebhookconfigurations], verbs: [get, list]}
  - {apiGroups: [admissionregistration.k8s.io], resources: [validatingadmissionpolicies], verbs: [get, list]}
  - {apiGroups: [admissionregistration.k8s.io], resources: [validatingadmissionpolicybindings], verbs: [get, list]}
  - {apiGroups: [admissionregistration.k8s.io], resources: [validatingwebhookconfigurations], verbs: [get, list]}
  - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get, list]}
  - {apiGroups: [apiregistration.k8s.io], resources: [apiservices], verbs: [get, list]}
  - {apiGroups: [apps], resources: [controllerrevisions], verbs: [get, list]}
  - {apiGroups: [apps], resources: [daemonsets], verbs: [get, list]}
  - {apiGroups: [apps], resources: [deployments], verbs: [get, list]}
  - {apiGroups: [apps], resources: [replicasets], verbs: [get, list]}
  - {apiGroups: [apps], resources: [statefulsets], verbs: [get, list]}
  - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [get, list]}
  - {apiGroups: [batch], resources: [cronjobs], verbs: [get, list]}
  - {apiGroups: [batch], resources: [jobs], verbs: [get, list]}
  - {apiGroups: [certificates.k8s.io], resources: [certificatesigningrequests], verbs: [get, list]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, list]}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [get, list]}
  - {apiGroups: [flowcontrol.apiserver.k8s.io], resources: [flowschemas], verbs: [get, list]}
  - {apiGroups: [flowcontrol.apiserver.k8s.io], resources: [prioritylevelconfigurations], verbs: [get, list]}
  - {apiGroups: [networking.k8s.io], resources: [ingressclasses], verbs: [get, list]}
  - {apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [get, list]}
  - {apiGroups: [networking.k8s.io], resources: [ipaddresses], verbs: [get, list]}
  - {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [get, list]}
  - {apiGroups: [networking.k8s.io], resources: [servicecidrs], verbs: [get, list]}
  - {apiGroups: [node.k8s.io], resources: [runtimeclasses], verbs: [get, list]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [get, list]}
  - {apiGroups: [rbac.authorization.k8s.io], resources: [clusterrolebindings], verbs: [get, list]}
  - {apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles], verbs: [get, list]}
  - {apiGroups: [rbac.authorization.k8s.io], resources: [rolebindings], verbs: [get, list]}
  - {apiGroups: [rbac.authorization.k8s.io], resources: [roles], verbs: [get, list]}
  - {apiGroups: [resource.k8s.io], resources: [deviceclasses], verbs: [get, list]}
  - {apiGroups: [resource.k8s.io], resources: [resourceclaims], verbs: [get, list]}
  - {apiGroups: [resource.k8s.io], resources: [resourceclaimtemplates], verbs: [get, list]}
  - {apiGroups: [resource.k8s.io], resources: [resourceslices], verbs: [get, list]}
  - {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [get, list]}
  - {apiGroups: [storage.k8s.io], resources: [csidrivers], verbs: [get, list]}
  - {apiGroups: [storage.k8s.io], resources: [csinodes], verbs: [get, list]}
  - {apiGroups: [storage.k8s.io], resources: [csistoragecapacities], verbs: [get, list]}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [get, list]}
  - {apiGroups: [storage.k8s.io], resources: [volumeattachments], verbs: [get, list]}
  - {apiGroups: [storage.k8s.io], resources: [volumeattributesclasses], verbs: [get, list]}
lease:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, patch]}
state:
  - {apiGroups: [""], resources: [configmaps], verbs: [get, create, patch]}
presets:
  hnc-quota:
    dryRun:
      "":
        - {apiGroups: [""], resources: [namespaces], verbs: [get, list, watch]}
        - {apiGroups: [""], resources: [resourcequotas], verbs: [list, watch]}
        - {apiGroups: [hnc.x-k8s.io], resources: [hierarchicalresourcequotas], verbs: [get, list, watch]}
        - {apiGroups: [hnc.x-k8s.io], resources: [hierarchyconfigurations], verbs: [list, watch]}
    enforce:
      "":
        - {apiGroups: [""], resources: [events], verbs: [create]}
        - {apiGroups: [""], resources: [namespaces], verbs: [get, list, watch]}
        - {apiGroups: [""], resources: [resourcequotas], verbs: [list, watch]}
        - {apiGroups: [""], resources: [resourcequotas], resourceNames: [hrq.hnc.x-k8s.io], verbs: [get, patch]}
        - {apiGroups: [hnc.x-k8s.io], resources: [hierarchicalresourcequotas], verbs: [get, list, watch, patch]}
        - {apiGroups: [hnc.x-k8s.io], resources: [hierarchyconfigurations], verbs: [list, watch]}
    narrowed:
      included:
        - {apiGroups: [""], resources: [events], verbs: [create]}
        - {apiGroups: [hnc.x-k8s.io], resources: [hierarchicalresourcequotas], verbs: [get, list, patch]}
      "":
        - {apiGroups: [""], resources: [namespaces], verbs: [get, list, watch]}
        - {apiGroups: [""], resources: [resourcequotas], verbs: [list, watch]}
        - {apiGroups: [""], resources: [resourcequotas], resourceNames: [hrq.hnc.x-k8s.io], verbs: [get, patch]}
        - {apiGroups: [hnc.x-k8s.io], resources: [hierarchicalresourcequotas], verbs: [watch]}
        - {apiGroups: [hnc.x-k8s.io], resources: [hierarchyconfigurations], verbs: [list, watch]}
  milo-quota:
    dryRun:
      "":
        - {apiGroups: [""], resources: [namespaces], verbs: [get, list]}
        - {apiGroups: [quota.miloapis.com], resources: [allowancebuckets], verbs: [list]}
        - {apiGroups: [quota.miloapis.com], resources: [claimcreationpolicies], verbs: [list]}
        - {apiGroups: [quota.miloapis.com], resources: [resourceclaims], verbs: [get, list, watch]}
    enforce:
      "":
        - {apiGroups: [""], resources: [events], verbs: [create]}
        - {apiGroups: [""], resources: [namespaces], verbs: [get, list]}
        - {apiGroups: [quota.miloapis.com], resources: [allowancebuckets], verbs: [list]}
        - {apiGroups: [quota.miloapis.com], resources: [claimcreationpolicies], verbs: [list]}
        - {apiGroups: [quota.miloapis.com], resources: [resourceclaims], verbs: [get, list, watch, create, delete]}
    narrowed:
      included:
        - {apiGroups: [""], resources: [events], verbs: [create]}
        - {apiGroups: [quota.miloapis.com], resources: [resourceclaims], verbs: [get, list, create, delete]}
      "":
        - {apiGroups: [""], resources: [namespaces], verbs: [get, list]}
        - {apiGroups: [quota.miloapis.com], resources: [allowancebuckets], verbs: [list]}
        - {apiGroups: [quota.miloapis.com], resources: [claimcreationpolicies], verbs: [list]}
        - {apiGroups: [quota.miloapis.com], resources: [resourceclaims], verbs: [watch]}
  pie-probes:
    dryRun:
      "":
        - {apiGroups: [""], resources: [namespaces], verbs: [get, list]}
        - {apiGroups: [""], resources: [pods], verbs: [get, list, watch]}
        - {apiGroups: [pie.topolvm.io], resources: [pieprobes], verbs: [get, list, watch]}
    enforce:
      "":
        - {apiGroups: [""], resources: [events], verbs: [create]}
        - {apiGroups: [""], resources: [namespaces], verbs: [get, list]}
        - {apiGroups: [""], resources: [pods], verbs: [get, list, watch, patch]}
        - {apiGroups: [pie.topolvm.io], resources: [pieprobes], verbs: [get, list, watch]}
    narrowed:
      included:
        - {apiGroups: [""], resources: [events], verbs: [create]}
        - {apiGroups: [""], resources: [pods], verbs: [get, list, patch]}
      "":
        - {apiGroups: [""], resources: [namespaces], verbs: [get, list]}
        - {apiGroups: [""], resources: [pods], verbs: [watch]}
        - {apiGroups: [pie.topolvm.io], resources: [pieprobes], verbs: [get, list, watch]}
  resource-bundle-state:
    dryRun:
      "":
        - {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch]}
        - {apiGroups: [""], resources: [namespaces], verbs: [get, list]}
        - {apiGroups: [""], resources: [pods], verbs: [get, list, watch]}
        - {apiGroups: [""], resources: [secrets], verbs: [get, list, watch]}
        - {apiGroups: [""], resources: [services], verbs: [get, list, watch]}
        - {apiGroups: [apps], resources: [daemonsets], verbs: [get, list, watch]}
        - {apiGroups: [apps], resources: [deployments], verbs: [get, list, watch]}
        - {apiGroups: [apps], resources: [statefulsets], verbs: [get, list, watch]}
        - {apiGroups: [batch], resources: [jobs], verbs: [get, list, watch]}
        - {apiGroups: [certificates.k8s.io], resources: [certificatesigningrequests], verbs: [get, list, watch]}
        - {apiGroups: [k8splugin.io], resources: [resourcebundlestates], verbs: [get, list, watch]}
        - {apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [get, list, watch]}
    enforce:
      "":
        - {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch]}
        - {apiGroups: [""], resources: [events], verbs: [create]}
        - {apiGroups: [""], resources: [namespaces], verbs: [get, list]}
        - {apiGroups: [""], resources: [pods], verbs: [get, list, watch]}
        - {apiGroups: [""], resources: [secrets], verbs: [get, list, watch]}
        - {apiGroups: [""], resources: [services], verbs: [get, list, watch]}
        - {apiGroups: [apps], resources: [daemonsets], verbs: [get, list, watch]}
        - {apiGroups: [apps], resources: [deployments], verbs: [get, list, watch]}
        - {apiGroups: [apps], resources: [statefulsets], verbs: [get, list, watch]}
        - {apiGroups: [batch], resources: [jobs], verbs: [get, list, watch]}
        - {apiGroups: [certificates.k8s.io], resources: [certificatesigningrequests], verbs: [get, list, watch]}
        - {apiGroups: [k8splugin.io], resources: [resourcebundlestates], verbs: [get, list, watch]}
        - {apiGroups: [k8splugin.io], resources: [resourcebundlestates/status], verbs: [patch]}
        - {apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [get, list, watch]}
    narrowed:
      included:
        - {apiGroups: [""], resources: [events], verbs: [create]}
        - {apiGroups: [k8splugin.io], resources: [resourcebundlestates], verbs: [get, list]}
        - {apiGroups: [k8splugin.io], resources: [resourcebundlestates/status], verbs: [patch]}
      "":
        - {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch]}
        - {apiGroups: [""], resources: [namespaces], verbs: [get, list]}
        - {apiGroups: [""], resources: [pods], verbs: [get, list, watch]}
        - {apiGroups: [""], resources: [secrets], verbs: [get, list, watch]}
        - {apiGroups: [""], resources: [services], verbs: [get, list, watch]}
        - {apiGroups: [apps], resources: [daemonsets], verbs: [get, list, watch]}
        - {apiGroups: [apps], resources: [deployments], verbs: [get, list, watch]}
        - {apiGroups: [apps], resources: [statefulsets], verbs: [get, list, watch]}
        - {apiGroups: [batch], resources: [jobs], verbs: [get, list, watch]}
        - {apiGroups: [certificates.k8s.io], resources: [certificatesigningrequests], verbs: [get, list, watch]}
        - {apiGroups: [k8splugin.io], resources: [resourcebundlestates], verbs: [watch]}
        - {apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [get, list, watch]}
  cluster-rbac-subjects:
    dryRun:
      "":
        - {apiGroups: [""], resources: [namespaces], verbs: [get, list]}
        - {apiGroups: [""], resources: [serviceaccounts], verbs: [get, list, watch]}
        - {apiGroups: [rbac.authorization.k8s.io], resources: [clusterrolebindings], verbs: [get, list, watch]}
    enforce:
      "":
        - {apiGroups: [""], resources: [namespaces], verbs: [get, list]}
        - {apiGroups: [""], resources: [serviceaccounts], verbs: [get, list, watch]}
        - {apiGroups: [rbac.authorization.k8s.io], resources: [clusterrolebindings], verbs: [get, list, watch, patch]}
        - {apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles], verbs: [bind]}
    narrowed:
      "":
        - {apiGroups: [""], resources: [namespaces], verbs: [get, list]}
        - {apiGroups: [""], resources: [serviceaccounts], verbs: [get, list, watch]}
        - {apiGroups: [rbac.authorization.k8s.io], resources: [clusterrolebindings], verbs: [get, list, watch, patch]}
        - {apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles], verbs: [bind]}
  dead-apiservices:
    dryRun:
      "":
        - {apiGroups: [""], resources: [namespaces], verbs: [get, list]}
        - {apiGroups: [""], resources: [services], verbs: [get, list, watch]}
        - {apiGroups: [apiregistration.k8s.io], resources: [apiservices], verbs: [get, list, watch]}
    enforce:
      "":
        - {apiGroups: [""], resources: [namespaces], verbs: [get, list]}
        - {apiGroups: [""], resources: [services], verbs: [get, list, watch]}
        - {apiGroups: [apiregistration.k8s.io], resources: [apiservices], verbs: [get, list, watch, create, delete]}
    narrowed:
      "":
        - {apiGroups: [""], resources: [namespaces], verbs: [get, list]}
        - {apiGroups: [""], resources: [services], verbs: [get, list, watch]}
        - {apiGroups: [apiregistration.k8s.io], resources: [apiservices], verbs: [get, list, watch, create, delete]}
  dra-reservations:
    dryRun:
      "":
        - {apiGroups: [""], resources: [namespaces], verbs: [get, list]}
        - {apiGroups: [""], resources: [pods], verbs: [get, list, watch]}
        - {apiGroups: [resource.k8s.io], resources: [resourceclaims], verbs: [get, list, watch]}
    enforce:
      "":
        - {apiGroups: [""], resources: [events], verbs: [create]}
        - {apiGroups: [""], resources: [namespaces], verbs: [get, list]}
        - {apiGroups: [""], resources: [pods], verbs: [get, list, watch]}
        - {apiGroups: [resource.k8s.io], resources: [resourceclaims], verbs: [get, list, watch, patch]}
        - {apiGroups: [resource.k8s.io], resources: [resourceclaims/binding], verbs: [patch]}
        - {apiGroups: [resource.k8s.io], resources: [resourceclaims/driver], verbs: [arbitrary-node:patch]}
        - {apiGroups: [resource.k8s.io], resources: [resourceclaims/status], verbs: [patch]}
    narrowed:
      included:
        - {apiGroups: [""], resources: [events], verbs: [create]}
        - {apiGroups: [resource.k8s.io], resources: [resourceclaims], verbs: [get, list, patch]}
        - {apiGroups: [resource.k8s.io], resources: [resourceclaims/driver], verbs: [arbitrary-node:patch]}
        - {apiGroups: [resource.k8s.io], resources: [resourceclaims/status], verbs: [patch]}
      "":
        - {apiGroups: [""], resources: [namespaces], verbs: [get, list]}
        - {apiGroups: [""], resources: [pods], verbs: [get, list, watch]}
        - {apiGroups: [resource.k8s.io], resources: [resourceclaims], verbs: [watch]}
        - {apiGroups: [resource.k8s.io], resources: [resourceclaims/binding], verbs: [patch]}
  job-pods:
    dryRun:
      "":
        - {apiGroups: [""], resources: [namespaces], verbs: [get, list]}
        - {apiGroups: [""], resources: [pods], verbs: [get, list, watch]}
        - {apiGroups: [batch], resources: [jobs], verbs: [get, list, watch]}
    enforce:
      "":
        - {apiGroups: [""], resources: [events], verbs: [create]}
        - {apiGroups: [""], resources: [namespaces], verbs: [get, list]}
        - {apiGroups: [""], resources: [pods], verbs: [get, list, watch, patch]}
        - {apiGroups: [batch], resources: [jobs], verbs: [get, list, watch]}
    narrowed:
      included:
        - {apiGroups: [""], resources: [events], verbs: [create]}
        - {apiGroups: [""], resources: [pods], verbs: [get, list, patch]}
      "":
        - {apiGroups: [""], resources: [namespaces], verbs: [get, list]}
        - {apiGroups: [""], resources: [pods], verbs: [watch]}
        - {apiGroups: [batch], resources: [jobs], verbs: [get, list, watch]}
  kueue-workloads:
    dryRun:
      "":
        - {apiGroups: [""], resources: [namespaces], verbs: [get, list]}
        - {apiGroups: [""], resources: [pods], verbs: [get, list, watch]}
        - {apiGroups: [batch], resources: [jobs], verbs: [get, list, watch]}
        - {apiGroups: [kueue.x-k8s.io], resources: [workloads], verbs: [get, list, watch]}
    enforce:
      "":
        - {apiGroups: [""], resources: [events], verbs: [create]}
        - {apiGroups: [""], resources: [namespaces], verbs: [get, list]}
        - {apiGroups: [""], resources: [pods], verbs: [get, list, watch]}
        - {apiGroups: [batch], resources: [jobs], verbs: [get, list, watch]}
        - {apiGroups: [kueue.x-k8s.io], resources: [workloads], verbs: [get, list, watch, create, delete]}
    narrowed:
      included:
        - {apiGroups: [""], resources: [events], verbs: [create]}
        - {apiGroups: [kueue.x-k8s.io], resources: [workloads], verbs: [get, list, create, delete]}
      "":
        - {apiGroups: [""], resources: [namespaces], verbs: [get, list]}
        - {apiGroups: [""], resources: [pods], verbs: [get, list, watch]}
        - {apiGroups: [batch], resources: [jobs], verbs: [get, list, watch]}
        - {apiGroups: [kueue.x-k8s.io], resources: [workloads], verbs: [watch]}
  node-leases:
    dryRun:
      kube-node-lease:
        - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, list]}
      "":
        - {apiGroups: [""], resources: [namespaces], verbs: [get, list]}
        - {apiGroups: [""], resources: [nodes], verbs: [get, list, watch]}
        - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [watch]}
    enforce:
      kube-node-lease:
        - {apiGroups: [""], resources: [events], verbs: [create]}
        - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, list, create, delete]}
      "":
        - {apiGroups: [""], resources: [namespaces], verbs: [get, list]}
        - {apiGroups: [""], resources: [nodes], verbs: [get, list, watch]}
        - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [watch]}
    narrowed:
      included:
        - {apiGroups: [""], resources: [events], verbs: [create]}
        - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, list, create, delete]}
      "":
        - {apiGroups: [""], resources: [namespaces], verbs: [get, list]}
        - {apiGroups: [""], resources: [nodes], verbs: [get, list, watch]}
        - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [watch]}
  openshift-cluster-quota:
    dryRun:
      "":
        - {apiGroups: [""], resources: [namespaces], verbs: [get, list, watch]}
        - {apiGroups: [quota.openshift.io], resources: [clusterresourcequotas], verbs: [get, list, watch]}
    enforce:
      "":
        - {apiGroups: [""], resources: [namespaces], verbs: [get, list, watch]}
        - {apiGroups: [quota.openshift.io], resources: [clusterresourcequotas], verbs: [get, list, watch]}
        - {apiGroups: [quota.openshift.io], resources: [clusterresourcequotas/status], verbs: [patch]}
    narrowed:
      "":
        - {apiGroups: [""], resources: [namespaces], verbs: [get, list, watch]}
        - {apiGroups: [quota.openshift.io], resources: [clusterresourcequotas], verbs: [get, list, watch]}
        - {apiGroups: [quota.openshift.io], resources: [clusterresourcequotas/status], verbs: [patch]}
  rbac-subjects:
    dryRun:
      "":
        - {apiGroups: [""], resources: [namespaces], verbs: [get, list]}
        - {apiGroups: [""], resources: [serviceaccounts], verbs: [get, list, watch]}
        - {apiGroups: [rbac.authorization.k8s.io], resources: [rolebindings], verbs: [get, list, watch]}
    enforce:
      "":
        - {apiGroups: [""], resources: [events], verbs: [create]}
        - {apiGroups: [""], resources: [namespaces], verbs: [get, list]}
        - {apiGroups: [""], resources: [serviceaccounts], verbs: [get, list, watch]}
        - {apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles], verbs: [bind]}
        - {apiGroups: [rbac.authorization.k8s.io], resources: [rolebindings], verbs: [get, list, watch, patch]}
        - {apiGroups: [rbac.authorization.k8s.io], resources: [roles], verbs: [bind]}
    narrowed:
      included:
        - {apiGroups: [""], resources: [events], verbs: [create]}
        - {apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles], verbs: [bind]}
        - {apiGroups: [rbac.authorization.k8s.io], resources: [rolebindings], verbs: [get, list, patch]}
        - {apiGroups: [rbac.authorization.k8s.io], resources: [roles], verbs: [bind]}
      "":
        - {apiGroups: [""], resources: [namespaces], verbs: [get, list]}
        - {apiGroups: [""], resources: [serviceaccounts], verbs: [get, list, watch]}
        - {apiGroups: [rbac.authorization.k8s.io], resources: [rolebindings], verbs: [watch]}
  resource-quota:
    dryRun:
      "":
        - {apiGroups: [""], resources: [configmaps], verbs: [list]}
        - {apiGroups: [""], resources: [namespaces], verbs: [get, list]}
        - {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [list]}
        - {apiGroups: [""], resources: [pods], verbs: [list]}
        - {apiGroups: [""], resources: [replicationcontrollers], verbs: [list]}
        - {apiGroups: [""], resources: [resourcequotas], verbs: [get, list, watch]}
        - {apiGroups: [""], resources: [services], verbs: [list]}
        - {apiGroups: [resource.k8s.io], resources: [deviceclasses], verbs: [list]}
        - {apiGroups: [resource.k8s.io], resources: [resourceclaims], verbs: [list]}
    enforce:
      "":
        - {apiGroups: [""], resources: [configmaps], verbs: [list]}
        - {apiGroups: [""], resources: [events], verbs: [create]}
        - {apiGroups: [""], resources: [namespaces], verbs: [get, list]}
        - {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [list]}
        - {apiGroups: [""], resources: [pods], verbs: [list]}
        - {apiGroups: [""], resources: [replicationcontrollers], verbs: [list]}
        - {apiGroups: [""], resources: [resourcequotas], verbs: [get, list, watch, patch]}
        - {apiGroups: [""], resources: [resourcequotas/status], verbs: [patch]}
        - {apiGroups: [""], resources: [services], verbs: [list]}
        - {apiGroups: [resource.k8s.io], resources: [deviceclasses], verbs: [list]}
        - {apiGroups: [resource.k8s.io], resources: [resourceclaims], verbs: [list]}
    narrowed:
      included:
        - {apiGroups: [""], resources: [events], verbs: [create]}
        - {apiGroups: [""], resources: [resourcequotas], verbs: [get, list, patch]}
        - {apiGroups: [""], resources: [resourcequotas/status], verbs: [patch]}
      "":
        - {apiGroups: [""], resources: [configmaps], verbs: [list]}
        - {apiGroups: [""], resources: [namespaces], verbs: [get, list]}
        - {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [list]}
        - {apiGroups: [""], resources: [pods], verbs: [list]}
        - {apiGroups: [""], resources: [replicationcontrollers], verbs: [list]}
        - {apiGroups: [""], resources: [resourcequotas], verbs: [watch]}
        - {apiGroups: [""], resources: [services], verbs: [list]}
        - {apiGroups: [resource.k8s.io], resources: [deviceclasses], verbs: [list]}
        - {apiGroups: [resource.k8s.io], resources: [resourceclaims], verbs: [list]}
  volume-attachments:
    dryRun:
      "":
        - {apiGroups: [""], resources: [namespaces], verbs: [get, list]}
        - {apiGroups: [""], resources: [nodes], verbs: [get, list, watch]}
        - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
        - {apiGroups: [storage.k8s.io], resources: [volumeattachments], verbs: [get, list, watch]}
    enforce:
      "":
        - {apiGroups: [""], resources: [namespaces], verbs: [get, list]}
        - {apiGroups: [""], resources: [nodes], verbs: [get, list, watch]}
        - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
        - {apiGroups: [storage.k8s.io], resources: [volumeattachments], verbs: [get, list, watch, create, delete]}
    narrowed:
      "":
        - {apiGroups: [""], resources: [namespaces], verbs: [get, list]}
        - {apiGroups: [""], resources: [nodes], verbs: [get, list, watch]}
        - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
        - {apiGroups: [storage.k8s.io], resources: [volumeattachments], verbs: [get, list, watch, create, delete]}
