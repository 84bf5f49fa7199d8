{{- range $step, $events := dict "migrate" "pre-install,pre-upgrade" "register" "post-install" "smoke" "test" }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $.Release.Name }}-{{ $step }}
  annotations:
    helm.sh/hook: {{ $events }}
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: {{ $step }}
          image: {{ $.Values.image }}
          args: [{{ $step }}]
          resources:
            limits: {cpu: 100m, memory: 128Mi}
{{- end }}
