version: 1
name: every key
ui: { zoom: 2 }
x-pair: &pair { from: [lead, other], window: 40ms }
goal:
  maximize: precision
  atMost: { delay: 60ms, size: 1MB, resource: 100, load: 4 }
  atLeast: { precision: 0.1, frequency: 1Hz }
  at: [ruled]
nodes:
  lead:
    use: log-in
    with: { path: lead.csv, time: t, unit: ms }
    key: room
    behaviors: { only: { size: 1KB, frequency: 10Hz } }
    ui: { x: 1, y: 2 }
  other:
    use: log-in
    with: { path: other.jsonl, time: t, unit: "${UNIT}", value: n }
  nearest: { <<: *pair, match: nearest, wait: 1.5s }
  all: { <<: *pair, match: all, routing: { scheme: dans-ttl, range: incremental, step: exponential, reuse: true, prune: 250us, search: 10min } }
  unique: { <<: *pair, match: unique, lead: other, routing: { scheme: pinned, hold: 1h } }
  latest: { <<: *pair, match: latest, routing: spread }
  interpolate: { <<: *pair, match: interpolate }
  between: { <<: *pair, match: between }
  looped:
    use: map
    with: { expression: "(before ?? 0) + 1" }
    from:
      now: other
      maybe: { node: lead, optional: true, match: latest, window: 5 }
      before: { node: looped, feedback: true, optional: true }
    window: 1s
    behaviors: { only: { precision: { fixed: 1 }, size: 8 } }
  ruled:
    use: ./label.mjs
    from: lead
    with: { label: "$${kept}" }
    thread: worker
    concurrency: 2
    queue: { size: 7, bytes: 64KB, maxAge: 1h, overflow: block }
    where: booth
    needs: { memory: 2GB, cores: 1, bandwidth: 100Mbps }
    behaviors:
      slow: { with: { by: 100 }, precision: 1, delay: 1s }
      fit:
        with: { by: 10 }
        precision: { gain: 0.5, fixed: 0.25, combine: min }
        size: { curve: [[0, 0], [2048, 100]] }
        frequency: { gain: 0.5, combine: lead }
        resource: { perInput: 0.001, perOutput: 0.01, fixed: 2 }
        delay: { curve: [[0, 1], [1024, 9]] }
  pinned:
    use: scale
    from: other
    thread: main
    routing: dans-basic
    queue: { overflow: drop-newest }
    pin: double
    behaviors:
      same: { precision: 1 }
      double: { with: { to: [0, 2] }, precision: 0.5 }
  merged:
    from: [nearest.unmatched, pinned]
    queue: { overflow: drop-oldest }
