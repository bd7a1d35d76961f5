{{- if and (eq .Values.mode "enforce") (not .Values.journal.existingClaim) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {{- include "reclaim.metadata" (list . "-journal" nil) | nindent 2 }}
  # A restore needs the journal most just after someone has gone back to dry-run, or uninstalled.
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  accessModes: [{{ .Values.journal.accessMode }}]
  {{- with .Values.journal.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: { storage: {{ quote .Values.journal.size }} }
{{- end }}
