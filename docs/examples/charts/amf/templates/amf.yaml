apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {app: {{ .Release.Name }}}
  template:
    metadata:
      labels: {app: {{ .Release.Name }}}
      annotations:
        checksum/secret: {{ include (print .Template.BasePath "/secret.yaml") . | sha256sum }}
    spec:
      containers:
        - name: amf
          image: {{ .Values.image }}
          resources:
            limits: {cpu: 2, memory: 1Gi}
          volumeMounts:
            - {name: config, mountPath: /etc/amf}
      volumes:
        - name: config
          secret: {secretName: {{ .Release.Name }}}
{{- if .Capabilities.APIVersions.Has "core.example.com/v1/Amf" }}
---
apiVersion: core.example.com/v1
kind: Amf
metadata:
  name: {{ .Release.Name }}
spec:
  kubernetes: {{ .Capabilities.KubeVersion.Version }}
{{- end }}
