{{- if .Values.dashboard.enabled }}
{{- $name := include "reclaim.name" . }}
{{- $panels := list }}
{{- range $index, $panel := .Files.Get "panels.yaml" | fromYamlArray }}
  {{- $panels = append $panels (dict
    "id" (add1 $index)
    "type" "timeseries"
    "title" $panel.title
    "datasource" (dict "type" "prometheus" "uid" "${datasource}")
    "gridPos" (dict "w" 8 "h" 8 "x" (mod $index 3 | mul 8) "y" (div $index 3 | mul 8))
    "fieldConfig" (dict "defaults" (dict "min" 0 "unit" ($panel.unit | default "short")))
    "targets" (list (dict "refId" "A" "legendFormat" $panel.legend "expr" (replace "OWN" (include "reclaim.series" $) $panel.query)))
  ) }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "reclaim.metadata" (list . "-dashboard" .Values.dashboard.labels) | nindent 2 }}
data:
  {{ $name }}.json: | {{- dict
    "uid" (print .Release.Namespace "/" $name | sha1sum)
    "title" $name
    "schemaVersion" 39
    "time" (dict "from" "now-24h" "to" "now")
    "templating" (dict "list" (list (dict "name" "datasource" "type" "datasource" "query" "prometheus")))
    "panels" $panels
  | toPrettyJson | nindent 4 }}
{{- end }}
