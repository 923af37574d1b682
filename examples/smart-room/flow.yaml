# Lamps and heaters that follow people, daylight and warmth. One set of nodes serves every room, because
# state is kept apart for each key. Six hours of a made-up evening run in a moment:
#
#   tutti run examples/smart-room/flow.yaml
#
# In a real house, put mqtt-in in the place of house.mjs, and mqtt-out in the place of log-out.
name: smart-room
nodes:
  house:
    use: ./house.mjs
    key: room

  moved:
    use: map
    from: house.motion
    with: { expression: "true" }
  occupied:
    use: timeout
    from: moved
    with: { after: 8min, value: false }

  dark:
    use: threshold
    from: house.light
    with: { path: lux, below: 150, hysteresis: 50 }

  warmth:
    use: smooth
    from: house.temperature
    with: { path: celsius, time: 5min }
  cold:
    use: threshold
    from: warmth
    with: { below: 19, hysteresis: 0.5 }

  # Any of the three causes a result, so a lamp answers movement at once, however rarely the light is read.
  wanted:
    use: map
    from: [occupied, dark, cold]
    match: combine
    initial: { occupied: false, dark: false, cold: false }
    with:
      expression: "{ lamp: occupied and dark, heater: occupied and cold }"
  changes:
    use: on-change
    from: wanted
  out:
    use: log-out
    from: changes
