# Four performers dance on a synthetic stage. Two of them are circles, and only one of those sings.
# The camera knows precisely where the circles are; the microphones know which one is singing.
#
#   tutti run examples/stage/flow.yaml      then open the address that it prints
name: stage

goal:
  maximize: precision
  atMost: { delay: 25ms }

nodes:
  camera:
    use: stage-camera
    with: { width: 640, height: 480, fps: 30 }

  microphones:
    use: stage-microphones

  color:
    use: color-blobs
    from: camera
    with: { color: "#f02832" }

  shape:
    use: shapes
    from: camera
    with: { only: circle }

  sound:
    use: sound-direction
    from: microphones
    with:
      area: [8, 6]
      microphones: [[1, 1], [4, 0.5], [7, 1], [7, 5], [4, 5.5], [1, 5]]

  target:
    use: fuse-positions
    from: [shape, sound]
    window: 40ms
    with: { within: 0.03 }

  picture:
    use: overlay
    from: [camera, color, shape, sound, target]
    window: 40ms

  monitor:
    use: monitor
    from: picture
    with: { port: 8090 }
