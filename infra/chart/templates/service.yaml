apiVersion: v1
kind: Service
metadata: {{- include "reclaim.metadata" (list . "" nil) | nindent 2 }}
spec:
  selector: {{- include "reclaim.selector" . | nindent 4 }}
  ports:
    - { name: http, port: 8080, targetPort: http }
{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "reclaim.metadata" (list . "" .Values.serviceMonitor.labels) | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "reclaim.selector" . | nindent 6 }}
  endpoints:
    # honorLabels keeps `cluster` where Prometheus has a label of that name too.
    - { port: http, path: /metrics, honorLabels: true }
{{- end }}
