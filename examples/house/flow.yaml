# Five rooms, or fifty, on an MQTT broker: a lamp is on while its room is dark and in use.
# Sensors publish to house/ROOM/motion (true) and house/ROOM/lux (a number). Publishing "on" or "off" to
# house/ROOM/switch overrides the rule, until "auto" comes or two hours have passed.
nodes:
  messages: { use: mqtt-in, with: { topic: [house/+/motion, house/+/lux, house/+/switch] } }
  readings:
    use: map
    from: messages
    with: { expression: "{ room: split(topic, '/')[1], kind: split(topic, '/')[2], payload }" }
    key: room
  sort:
    use: route
    from: readings
    with: { routes: { moved: kind == 'motion' and payload, lux: kind == 'lux', switch: kind == 'switch' } }
  occupied: { use: timeout, from: sort.moved, with: { after: 5min, value: false } }
  dark: { use: threshold, from: sort.lux, with: { path: payload, below: 100, hysteresis: 30 } }
  manual: { use: timeout, from: sort.switch, with: { after: 2h, value: { payload: auto } } }
  lamp:
    use: map
    from: [occupied, dark, manual]
    match: combine
    initial: { occupied: false, dark: true, manual: { payload: auto } }
    with: { expression: "manual.payload != 'auto' ? manual.payload : occupied and dark ? 'on' : 'off'" }
  changes: { use: on-change, from: lamp }
  lamps: { use: mqtt-out, from: changes, with: { topic: "house/{key}/lamp", retain: true } }
