{{- define "sluice.alerts" -}}
{{- $series := include "sluice.series" . -}}
{{- $alerts := .Values.monitoring.alerts -}}
{{- $job := "{{ $labels.sluice_job }}" -}}
{{- $queue := "{{ $labels.queue }}" -}}
{{- $agent := "{{ $labels.agent }}" -}}
- alert: SluiceJobHeld
  expr: |-
    max by (sluice_job) (sluice_job_held{ {{- $series }}}) == 1
  for: 1m
  labels: {severity: warning}
  annotations:
    summary: Job {{ $job }} is held, and loads nothing.
    description: See `sluice changes {{ $job }}`, then approve or roll back.
- alert: SluiceJobStale
  expr: |- {{- include "sluice.overLimit" (list . "sluice.staleJob" "sluice_job" $alerts.staleJob.seconds $alerts.staleJob.jobs) | nindent 4 }}
  for: 5m
  labels: {severity: warning}
  annotations:
    summary: Job {{ $job }} has gone too long without a loaded run.
    description: See `sluice runs {{ $job }}`, and its schedule or CronJob.
- alert: SluiceNoLeader
  expr: |-
    (max(sluice_fleet_has_leader{ {{- $series }}}) or vector(0)) == 0
  for: 2m
  labels: {severity: critical}
  annotations:
    summary: No worker is known to lead, so schedules may not tick, nor notifications go out.
    description: The workers are down, cannot reach the store, or are not being scraped. See `sluice status --check`.
- alert: SluiceOldTask
  expr: |- {{- include "sluice.overLimit" (list . "sluice.oldTask" "queue" $alerts.oldTask.seconds $alerts.oldTask.queues) | nindent 4 }}
  for: 5m
  labels: {severity: warning}
  annotations:
    summary: A task in queue {{ $queue }} has waited too long.
    description: Its job is held, paused, failing or short of workers. See `sluice status`.
- alert: SluiceDeadTasks
  expr: |-
    max by (queue) (sluice_queue_tasks{ {{- $series }},state="dead"}) > 0
  for: 5m
  labels: {severity: warning}
  annotations:
    summary: Queue {{ $queue }} has dead tasks.
    description: See `sluice queue show {{ $queue }} --dead`, then retry or purge them.
- alert: SluiceSubscriberFailing
  expr: |-
    max by (agent) (sluice_agent_failing{ {{- $series }}}) == 1
  for: 10m
  labels: {severity: warning}
  annotations:
    summary: Subscriber {{ $agent }} is not getting all of its messages.
    description: See `sluice agent show {{ $agent }}`.
{{- end }}

{{- with .Values.monitoring.alerts }}
{{- if .enabled }}
{{- $rules := list }}
{{- range $rule := include "sluice.alerts" $ | fromYamlArray }}
  {{- $_ := merge $rule.labels (dict "namespace" $.Release.Namespace "release" $.Release.Name) }}
  {{- if not (has $rule.alert $.Values.monitoring.alerts.disabled) }}{{ $rules = append $rules $rule }}{{ end }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "sluice.name" $ }}
  labels: {{- merge (dict) .labels (include "sluice.labels" (list $ "monitoring") | fromYaml) | toYaml | nindent 4 }}
spec:
  groups:
    - name: sluice
      rules: {{- toYaml $rules | nindent 8 }}
{{- end }}
{{- end }}
