# With no values, it scans, exports metrics and changes nothing. docs/helm.md explains the rest.

image:
  # No image is published: build the Containerfile, and push it to a registry of your own.
  repository: kube-reclaim
  # Default: the chart's appVersion.
  tag: ''
  pullPolicy: IfNotPresent
imagePullSecrets: []

# What messages, metrics and the journal call this cluster.
clusterName: in-cluster

# dry-run reports what the rules would release. Only enforce releases it, and is granted the writes.
mode: dry-run
# As in the config, such as [{preset: job-pods}]. A preset brings its own RBAC.
rules: []
# The config's brake, concurrency, requestTimeout and watch.
settings: {}

sweep:
  every: 15m
# Also takes the config's stuckFor, skip and ignore.
scan:
  every: 15m

# Each is {type, secretName}, and optionally secretKey (default: url), name and minSeverity.
notify: []

rbac:
  # API groups whose objects it may read, such as cert-manager.io. Kubernetes' own kinds are covered already.
  readGroups: []
  # Only their metadata is read, but RBAC can't grant less than the data.
  readSecrets: false
  # More rules for its ClusterRole, granted in any mode. `reclaim rbac` prints what a rule of your own needs.
  extraRules: []

# In enforce mode the journal is on a volume, which outlasts the Pod and the release.
journal:
  size: 1Gi
  # Default: the cluster's.
  storageClass: ''
  # More than one replica needs ReadWriteMany.
  accessMode: ReadWriteOnce
  # A PersistentVolumeClaim of your own, instead.
  existingClaim: ''

# One replica works, and the others stand by.
replicas: 1
resources:
  requests: { cpu: 50m, memory: 192Mi }
  limits: { memory: 512Mi }
# On OpenShift, set the three ids to null.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  # Otherwise each start would open the journal to the group.
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: { type: RuntimeDefault }
# For a proxy, set HTTPS_PROXY, NO_PROXY and NODE_USE_ENV_PROXY=1.
env: []
podAnnotations: {}
priorityClassName: ''
nodeSelector: {}
tolerations: []
affinity: {}

# These two need the Prometheus Operator.
serviceMonitor:
  enabled: false
  labels: {}
alerts:
  enabled: false
  labels: {}
  releasesPerHour: 500
  # Where your team reads that page.
  runbookUrl: docs/runbooks.md

# A ConfigMap for Grafana's sidecar.
dashboard:
  enabled: false
  labels: { grafana_dashboard: '1' }
