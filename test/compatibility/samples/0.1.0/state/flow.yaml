name: saved state
nodes:
  reading: { use: input, with: { live: false }, key: room }
  points: { use: input, with: { live: false } }
  sound: { use: input, with: { live: false } }
  smooth: { use: smooth, from: reading, with: { path: pair, time: 1s } }
  threshold: { use: threshold, from: reading, with: { path: n, above: 5, hysteresis: 3 } }
  on-change: { use: on-change, from: reading, with: { path: room } }
  cooldown: { use: cooldown, from: reading, with: { duration: 1h } }
  throttle: { use: throttle, from: reading, with: { every: 2s } }
  timeout: { use: timeout, from: reading, with: { after: 3s, value: silent } }
  aggregate:
    use: aggregate
    from: reading
    with: { path: n, window: 2s, every: 500ms, compute: &all [count, rate, sum, mean, min, max, median, stddev, first, last] }
  sliding: { use: aggregate, from: reading, with: { path: n, window: 2s, sliding: true, compute: *all } }
  track: { use: track, from: points, with: { keep: 1min, trail: 9 } }
  onset: { use: onset, from: sound, with: { gap: 1h }, pin: energy }
  own: { use: ./own.mjs, from: reading, thread: worker }
  fused: { use: ./own.mjs, from: [reading, points], window: 1ms }
