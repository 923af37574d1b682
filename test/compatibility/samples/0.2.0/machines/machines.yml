version: 1
machines:
  booth: { cores: 4, speed: 2, memory: 8GB, bandwidth: 100MB/s, tags: [gpu] }
  laptop: { speed: 0.5 }
  wings:
network: { delay: 2ms, bandwidth: 10MB/s }
links:
  - { between: wings, delay: 20ms }
  - { between: [booth, laptop], bandwidth: 1MB/s }
