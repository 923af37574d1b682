# A whole show on the synthetic stage, with nothing to install: a follow-spot on the singer, three cues and a panel.
#
#   tutti run examples/show/flow.yaml
#
# It prints two addresses: the floor with its lights, and the panel with GO. To put the panel on a phone, add
# --set desk.host=0.0.0.0. To drive a real rig, add --set lights.host= and the address of its sACN receiver.
name: show

nodes:
  # The camera knows precisely where the two circles are, and the microphones know which of them sings.
  camera: { use: stage-camera }
  microphones: { use: stage-microphones }
  circles: { use: shapes, from: camera, with: { only: circle } }
  voice:
    use: sound-direction
    from: microphones
    with:
      area: [8, 6]
      microphones: [[1, 1], [4, 0.5], [7, 1], [7, 5], [4, 5.5], [1, 5]]
  singer: { use: fuse-positions, from: [circles, voice], window: 40ms, with: { within: 0.03 } }
  follow: { use: aim, from: singer, with: { fixture: spot, position: &spot [4, 0, 5], area: [8, 6] } }

  cues:
    use: cues
    from: [opening, desk.go, desk.back, desk.list]
    with:
      list: &list
        - name: dawn
          fade: 3s
          look:
            spot: { color: "#ffffff", dimmer: 0.7 }
            left: { color: "#ff8800", dimmer: 0.8 }
            right: { color: "#ff4488", dimmer: 0.6 }
        - name: solo
          fade: 2s
          look:
            spot: { dimmer: 1 }
            left: { color: "#2050ff", dimmer: 0.3 }
            right: { color: "#2050ff", dimmer: 0.3 }
        - name: finale
          fade: 1s
          look:
            spot: { color: "#ffe0a0" }
            left: { color: "#ff0040", dimmer: 1 }
            right: { color: "#00e0ff", dimmer: 1 }

  # The first cue plays by itself.
  start: { use: timer, with: { count: 1 } }
  opening: { use: map, from: start, with: { expression: "{ cue: 'dawn' }" } }

  desk:
    use: panel
    with:
      title: The show
      controls:
        go: { type: button, label: GO }
        back: button
        list: { type: cues, list: *list }
        master: { type: fader, value: 1 }
        blackout: toggle
  standing: { use: panel-out, from: cues.cue, with: { to: desk.list } }

  # Each value changes only the levels that it names, so the three sources just merge.
  looks: { from: [cues, follow, desk] }
  lights:
    use: sacn-out
    from: looks
    with:
      host: 127.0.0.1
      fixtures: &rig
        spot: { type: head, at: 1, position: *spot }
        left: { type: rgb, at: 11, position: [1, 1, 4], target: [2.5, 3] }
        right: { type: rgb, at: 14, position: [7, 1, 4], target: [5.5, 3] }
  floor: { use: floor-view, from: [looks, singer], with: { area: [8, 6], fixtures: *rig } }
