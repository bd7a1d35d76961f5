{{- $known := .Files.Get "rbac.yaml" | fromYaml }}
{{- $enforces := eq .Values.mode "enforce" }}
{{- $own := .Release.Namespace }}

{{- /* $granted maps a namespace to its Role's rules, and "" to the ClusterRole's. */}}
{{- $reads := $known.scan }}
{{- range .Values.rbac.readGroups }}
  {{- $reads = append $reads (dict "apiGroups" (list .) "resources" (list "*") "verbs" (list "get" "list")) }}
{{- end }}
{{- /* Whatever it may read can be a rule's owner, whose deletions it then watches. */}}
{{- if .Values.rules }}
  {{- range $reads }}
    {{- $_ := set . "verbs" (append .verbs "watch") }}
  {{- end }}
{{- end }}
{{- $granted := dict "" $reads $own $known.lease }}

{{- if or .Values.notify (and $enforces .Values.rules) }}
  {{- if eq $own "kube-system" }}
    {{- fail "It would be allowed to write every ConfigMap in kube-system. Install it in a namespace of its own." }}
  {{- end }}
  {{- $_ := set $granted $own (concat $known.lease $known.state) }}
{{- end }}

{{- range $rule := .Values.rules }}
  {{- if $rule.preset }}
    {{- if not (hasKey $known.presets $rule.preset) }}
      {{- fail (printf "There is no preset %q. There are: %s." $rule.preset (keys $known.presets | sortAlpha | join ", ")) }}
    {{- end }}
    {{- $included := dig "namespaces" "include" list $rule }}
    {{- $variant := "dryRun" }}
    {{- if and $enforces (ne ($rule.mode | default "") "dry-run") }}
      {{- $variant = and (not (empty $included)) (not (contains "*" (join "" $included))) | ternary "narrowed" "enforce" }}
    {{- end }}
    {{- range $where, $rules := dig $rule.preset $variant dict $known.presets }}
      {{- range $namespace := eq $where "included" | ternary $included (list $where) }}
        {{- $_ := set $granted $namespace (concat (get $granted $namespace | default list) $rules) }}
      {{- end }}
    {{- end }}
  {{- end }}
{{- end }}

{{- /* Apart from the names that `reclaim rbac` prints, so that applying its output replaces nothing. */}}
{{- $name := printf "%s:%s" $own (include "reclaim.name" .) }}
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "reclaim.metadata" (list . "" nil) | nindent 2 }}
{{- range $namespace, $rules := $granted }}
{{- $kind := empty $namespace | ternary "ClusterRole" "Role" }}
{{- $metadata := dict "name" $name "labels" (include "reclaim.labels" $ | fromYaml) }}
{{- with $namespace }}{{ $_ := set $metadata "namespace" . }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{- toYaml $metadata | nindent 2 }}
rules:
  {{- range uniq $rules }}
  {{- if or $.Values.rbac.readSecrets (not (has "secrets" .resources)) }}
  - {{ toJson . }}
  {{- end }}
  {{- end }}
  {{- range empty $namespace | ternary $.Values.rbac.extraRules list }}
  - {{ toJson . }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ quote $name }} }
subjects:
  - { kind: ServiceAccount, namespace: {{ quote $own }}, name: {{ include "reclaim.name" $ }} }
{{- end }}
