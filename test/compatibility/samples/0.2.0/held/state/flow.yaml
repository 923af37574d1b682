name: held
nodes:
  reading: { use: input, with: { live: false }, key: room }
  lux: { use: filter, from: reading, with: { expression: lux != null } }
  motion: { use: filter, from: reading, with: { expression: motion != null } }
  combined: { from: [motion, lux], match: combine }
  latest: { from: [motion, lux], match: latest, window: 1h }
  total:
    use: map
    from: { motion: motion, before: { node: total, feedback: true } }
    window: 1h
    with: { expression: "(before ?? 0) + motion.motion" }
