version: 1
name: booth
key: show.key
listen: 0.0.0.0:7400
join: [wings.local:7400]
mdns: false
tags: [big]
operators: [operators]
allow:
  - code
  - net:192.168.1.50:*
bandwidth: 1MB/s
state: state
metrics: 9100
