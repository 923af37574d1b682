# A dance piece: a wash rises over each zone that has a dancer in it, and a head follows the red one.
nodes:
  camera: { use: stage-camera }
  dancers: { use: shapes, from: camera }
  left: { use: ./zone.yaml, from: dancers, with: { corners: [[0, 0], [0.35, 1]], wash: left } }
  centre: { use: ./zone.yaml, from: dancers, with: { corners: [[0.35, 0], [0.65, 1]], wash: centre } }
  right: { use: ./zone.yaml, from: dancers, with: { corners: [[0.65, 0], [1, 1]], wash: right } }
  soloist: { use: color-blobs, from: camera, with: { color: "#f02832" } }
  follow: { use: aim, from: soloist, with: { fixture: head, position: [4, 0, 5], area: [8, 6] } }
  phone: { use: panel, with: { controls: { go: button, blackout: toggle } } } # for a phone, add host: 0.0.0.0
  cues:
    use: cues
    from: phone.go
    with:
      list:
        - { name: warm, fade: 3s, look: { left: "#ff8800", centre: "#ffaa44", right: "#ff8800" } }
        - { name: solo, fade: 2s, look: { centre: "#2050ff", head: { color: "#ffffff", dimmer: 1 } } }
        - { name: night, fade: 5s, look: { left: "#100060", right: "#100060", head: { dimmer: 0 } } }
  lights:
    use: sacn-out
    from: [cues, left, centre, right, follow, phone]
    with:
      host: 127.0.0.1
      fixtures:
        head: { type: head, at: 1 } # pan and tilt have 16 bits
        left: { type: rgb, at: 11 }
        centre: { type: rgb, at: 14 }
        right: { type: rgb, at: 17 }
