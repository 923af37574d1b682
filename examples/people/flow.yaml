# From a video to lights: each of three areas lights up while someone is in it, and a moving head follows whoever
# has been in sight the longest. Open the addresses that it prints.
#
#   tutti setup examples/people/flow.yaml
#   tutti run examples/people/flow.yaml
#
# The video is vtest.avi (PETS 2009, University of Reading), from OpenCV's samples or Debian's opencv-doc. For a copy
# elsewhere, add --set camera.url=PATH. Another video or a camera also needs its own marks under `floor`.
name: people

goal:
  maximize: precision
  atMost: { delay: 150ms }

nodes:
  camera:
    use: video-in
    with: { url: /usr/share/doc/opencv-doc/examples/data/vtest.avi, live: true }
    pin: full # A smaller frame would lose people, and save `found` no time.

  found: { use: people, from: camera }

  tracks: { use: track, from: found, with: { trail: 20 } }

  floor:
    use: calibrate
    from: tracks
    with:
      picture: [[0.1, 0.7], [0.9, 0.7], [0.9, 0.3], [0.1, 0.3], [0.5, 0.5], [0.5, 0.35]]
      floor: [[6.1, 20.1], [15.7, 20.9], [19.9, 4.2], [1.1, 0.4], [11, 14.4], [11, 6.4]]
      point: feet

  areas:
    use: zones
    from: floor
    with:
      zones:
        path: { x: 8, y: 12, radius: 3 }
        gate: { x: 18, y: 5, radius: 3 }
        road: { x: 15, y: 17, radius: 3 }

  look:
    use: map
    from: areas
    with:
      expression: >-
        { path: path.occupied ? "#ff9020" : "#000000",
          gate: gate.occupied ? "#2080ff" : "#000000",
          road: road.occupied ? "#ff3090" : "#000000",
          spot: { dimmer: 1 } }

  washes: { use: ramp, from: look, with: { time: 700ms } }

  follow: { use: aim, from: floor, with: { position: &head [11, 21, 12], fixture: spot } }

  lights:
    use: sacn-out
    from: [washes, follow]
    with:
      host: 127.0.0.1
      fixtures: &rig
        path: { type: rgb, at: 1, position: [8, 12, 10], beam: 34 }
        gate: { type: rgb, at: 4, position: [18, 5, 10], beam: 34 }
        road: { type: rgb, at: 7, position: [15, 17, 10], beam: 34 }
        spot: { type: [pan, tilt, dimmer], at: 10, position: *head, beam: 6 }

  plan:
    use: floor-view
    from: [washes, follow, floor]
    with: { area: [22, 22], marksIn: metres, fixtures: *rig }

  picture: { use: overlay, from: [camera, tracks], window: 1ms }

  monitor: { use: monitor, from: picture }
