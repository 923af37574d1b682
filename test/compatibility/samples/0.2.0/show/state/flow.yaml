name: show
nodes:
  reading: { use: input, with: { live: false }, key: room }
  ramp: { use: ramp, from: reading, with: { path: look, up: 2s, down: 3s, every: 500ms, curve: ease-in } }
  cues:
    use: cues
    from: reading
    with:
      path: order
      every: 500ms
      list:
        - { name: one, look: { wash: 1, color: "#ff8800" }, fade: 4s }
        - { name: two, look: { wash: 0.5 }, wait: 1500ms, fade: 1s, follow: 1s }
        - { name: three, look: { spot: 1 } }
  states:
    use: states
    from: reading
    with: { states: { low: { when: { high: n > 5 } }, high: { after: 3s, next: low } } }
  count: { use: count, from: reading }
  toggle: { use: toggle, from: reading }
  latch: { use: latch, from: reading, with: { set: n > 5, reset: n == 0 } }
  debounce: { use: debounce, from: reading, with: { path: n, time: 2s } }
  delay: { use: delay, from: reading, with: { time: 3s } }
  zones: { use: zones, from: reading, with: { zones: { far: [[5, 0], [10, 2]] }, linger: 1s } }
  daily: { use: aggregate, from: reading, with: { path: n, window: 2d, every: 1d, zone: Europe/Berlin, compute: sum } }
