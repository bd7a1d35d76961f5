apiVersion: v1
kind: ConfigMap
metadata: {{- include "reclaim.metadata" (list . "-config" nil) | nindent 2 }}
data:
  reclaim.yaml: | {{- include "reclaim.config" . | nindent 4 }}
