{{- $password := .Values.password | default (randAlphaNum 24) }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
stringData:
  password: {{ $password | quote }}
  amf.conf: |
    database = postgres://amf:{{ $password }}@{{ .Release.Name }}-db/amf
    log_level = {{ .Values.logLevel }}
    log_format = {{ "{{ time }} {{ message }}" }}
