image: registry.example.com/amf:1
replicas: 1
logLevel: info
password: "" # generated if empty
