{{- if .Values.alerts.enabled }}
{{- $own := include "reclaim.series" . }}
{{- $runbooks := .Values.alerts.runbookUrl }}
{{- $released := printf `kube_reclaim_findings_total{%s,outcome="released"}` $own }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "reclaim.metadata" (list . "" .Values.alerts.labels) | nindent 2 }}
spec:
  groups:
    - name: kube-reclaim
      rules:
        {{- range $task := empty .Values.rules | ternary (list "scan") (list "scan" "sweep") }}
        # The series is absent while no Pod leads, and 0 until a new leader's first success.
        - alert: KubeReclaimNo{{ title $task }}
          expr: |
            time() - max by (cluster) (kube_reclaim_last_success_timestamp_seconds{ {{- $own }},task="{{ $task }}"})
              > 3 * scalar(max(kube_reclaim_task_interval_seconds{ {{- $own }},task="{{ $task }}"}))
            or absent(kube_reclaim_last_success_timestamp_seconds{ {{- $own }},task="{{ $task }}"})
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: kube-reclaim has completed no {{ $task }} for three intervals, or is not running.
            runbook_url: {{ printf "%s#no-%s" $runbooks $task | quote }}
        {{- end }}
        - alert: KubeReclaimCriticalProblem
          expr: max by (cluster, type) (kube_reclaim_problems{ {{- $own }},severity="critical"}) > 0
          labels: { severity: critical }
          annotations:
            summary: {{ `A {{ $labels.type }} in {{ $labels.cluster }} blocks other things.` }}
            runbook_url: {{ print $runbooks "#critical-problem" | quote }}
        - alert: KubeReclaimHeldOrFailed
          expr: sum by (cluster, rule, outcome) (increase(kube_reclaim_findings_total{ {{- $own }},outcome=~"held|failed"}[1h])) > 0
          labels: { severity: warning }
          annotations:
            summary: {{ `Releases of the rule {{ $labels.rule }} in {{ $labels.cluster }} are {{ $labels.outcome }}.` }}
            runbook_url: {{ print $runbooks "#held-or-failed" | quote }}
        # A new Pod's series counts in full, as `increase` would miss what it released before its first scrape.
        - alert: KubeReclaimReleaseSpike
          expr: |
            sum by (cluster) (
              (max_over_time({{ $released }}[1h]) unless {{ $released }} offset 1h)
              or increase({{ $released }}[1h])
            ) > {{ int .Values.alerts.releasesPerHour }}
          labels: { severity: critical }
          annotations:
            summary: {{ `Unusually many records were released in {{ $labels.cluster }} in the last hour.` }}
            runbook_url: {{ print $runbooks "#release-spike" | quote }}
{{- end }}
