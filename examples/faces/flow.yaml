# Finds faces with a neural model, and writes the video again with a box around each.
#
#   tutti setup
#   sh examples/faces/get-models.sh
#   tutti run examples/faces/flow.yaml --set camera.url=/path/to/movie.mp4
name: faces

nodes:
  camera:
    use: video-in
    with:
      url: ${VIDEO}

  model:
    use: onnx
    from: camera
    thread: worker
    with: { model: models/blazeface.onnx, range: [-1, 1] }

  faces:
    use: ./faces.mjs
    from: model

  picture:
    use: overlay
    from: [camera, faces]
    window: 1ms

  film:
    use: video-out
    from: picture
    with: { url: faces.mp4 }

  log:
    use: log-out
    from: faces
