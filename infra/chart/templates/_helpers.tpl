{{- define "reclaim.name" -}}
{{- contains .Chart.Name .Release.Name | ternary .Release.Name (print .Release.Name "-" .Chart.Name) | trunc 53 | trimSuffix "-" -}}
{{- end }}

{{- define "reclaim.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "reclaim.labels" -}}
{{ include "reclaim.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* Takes the root, a suffix for the name, and more labels. */}}
{{- define "reclaim.metadata" -}}
{{- $root := index . 0 -}}
name: {{ include "reclaim.name" $root }}{{ index . 1 }}
namespace: {{ $root.Release.Namespace | quote }}
labels: {{- merge (include "reclaim.labels" $root | fromYaml) (index . 2 | default dict) | toYaml | nindent 2 }}
{{- end }}

{{/* Matches this release's series, by the labels that a ServiceMonitor gives them. */}}
{{- define "reclaim.series" -}}
namespace="{{ .Release.Namespace }}",job="{{ include "reclaim.name" . }}"
{{- end }}

{{- define "reclaim.config" -}}
{{- $notify := list }}
{{- range $index, $target := .Values.notify }}
  {{- $notify = set (omit $target "secretName" "secretKey") "urlFile" (printf "/secrets/%d" $index) | append $notify }}
{{- end }}
{{- $config := dict "mode" .Values.mode "rules" (.Values.rules | default list) "scan" (omit .Values.scan "every") "notify" $notify }}
{{- /* In a Pod, an empty kubeconfig is the service account. */}}
{{- $_ := set $config "clusters" (list (dict "name" .Values.clusterName "kubeconfig" dict)) }}
{{- $_ := set $config "state" (dict "namespace" .Release.Namespace) }}
{{- if eq .Values.mode "enforce" }}
  {{- $_ := set $config "journal" (dict "file" "/journal/journal.jsonl") }}
{{- end }}
{{- merge $config (.Values.settings | default dict) | toYaml }}
{{- end }}
