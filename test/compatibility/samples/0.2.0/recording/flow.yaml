nodes:
  sensor: { use: ./sensor.mjs }
  compared:
    use: ./compare.mjs
    from: sensor
    behaviors:
      best: { with: { plan: best }, precision: 1 }
      recorded: { with: { plan: recorded }, precision: 0.5 }
  out: { use: log-out, from: [compared, sensor.side] }
