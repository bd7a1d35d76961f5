{{- $name := include "reclaim.name" . }}
{{- $enforces := eq .Values.mode "enforce" }}
{{- $sharesJournal := and $enforces (gt (int .Values.replicas) 1) }}
{{- if and $sharesJournal (ne .Values.journal.accessMode "ReadWriteMany") }}
  {{- fail "In enforce mode, replicas share the journal's volume. Set journal.accessMode to ReadWriteMany, or replicas to 1." }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "reclaim.metadata" (list . "" nil) | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  # The old Pod goes first, as a new one on another node would wait for its volume for ever.
  strategy:
    type: RollingUpdate
    rollingUpdate: { maxSurge: 0, maxUnavailable: 1 }
  selector:
    matchLabels: {{- include "reclaim.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "reclaim.labels" . | nindent 8 }}
      annotations:
        {{- merge (dict "checksum/config" (include "reclaim.config" . | sha256sum)) (.Values.podAnnotations | default dict) | toYaml | nindent 8 }}
    spec:
      serviceAccountName: {{ $name }}
      terminationGracePeriodSeconds: 30
      enableServiceLinks: false
      securityContext: {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- range $key := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $key }}
      {{ $key }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      containers:
        - name: reclaim
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - watch
            - --config=/config/reclaim.yaml
            - --scan-every={{ .Values.scan.every }}
            - --sweep-every={{ .Values.sweep.every }}
            - --listen=:8080
            - --leader-elect
            - --log-format=json
            {{- if $enforces }}
            - --apply
            {{- end }}
            {{- if $sharesJournal }}
            # A file for each Pod, as appends from two nodes can overwrite each other.
            - --journal=/journal/$(POD_NAME).jsonl
            {{- end }}
          env:
            - name: POD_NAME
              valueFrom: { fieldRef: { fieldPath: metadata.name } }
            # For the `kubectl exec` line in a message about held findings.
            - name: RECLAIM_DEPLOYMENT
              value: {{ .Release.Namespace }}/{{ $name }}
            {{- with .Values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - { name: http, containerPort: 8080 }
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 20
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            timeoutSeconds: 5
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /config, readOnly: true }
            {{- if .Values.notify }}
            - { name: secrets, mountPath: /secrets, readOnly: true }
            {{- end }}
            {{- if $enforces }}
            - { name: journal, mountPath: /journal }
            {{- end }}
      volumes:
        - name: config
          configMap: { name: {{ $name }}-config }
        {{- with .Values.notify }}
        - name: secrets
          projected:
            sources:
              {{- range $index, $target := . }}
              - secret:
                  name: {{ $target.secretName | quote }}
                  items: [{ key: {{ $target.secretKey | default "url" | quote }}, path: "{{ $index }}" }]
              {{- end }}
        {{- end }}
        {{- if $enforces }}
        - name: journal
          persistentVolumeClaim: { claimName: {{ .Values.journal.existingClaim | default (print $name "-journal") | quote }} }
        {{- end }}
