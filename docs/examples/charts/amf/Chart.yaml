apiVersion: v2
name: amf
description: A network function with a database, hooks, a custom kind and a generated password
version: 1.0.0
kubeVersion: ">=1.29.0-0"
dependencies:
  - {name: db, version: 1.0.0}
