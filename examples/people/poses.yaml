# Writes a video again as poses.mp4, with each person's skeleton and trail on black.
#
#   tutti setup examples/people/poses.yaml
#   tutti run examples/people/poses.yaml --set camera.url=PATH
name: poses

nodes:
  camera:
    use: video-in
    with: { url: /usr/share/doc/opencv-doc/examples/data/vtest.avi }

  found: { use: people, from: camera }

  tracks: { use: track, from: found, with: { trail: 20 } }

  poses: { use: pose, from: [camera, tracks], window: 1ms }

  picture: { use: overlay, from: [camera, poses], window: 1ms, with: { backdrop: 0 } }

  film: { use: video-out, from: picture, with: { url: poses.mp4 } }
