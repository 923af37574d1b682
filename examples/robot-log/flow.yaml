# Maps a room's walls from two logs of a robot, which make-logs.mjs wrote. No range reading falls at the time
# of a pose, so the pose is interpolated. Change the match to nearest, and the walls blur.
#
#   tutti run examples/robot-log/flow.yaml
name: robot-log
nodes:
  range:
    use: log-in
    with: { path: ranges.jsonl, value: range }
  pose:
    use: log-in
    with: { path: odometry.csv }
  sighting:
    from: [range, pose]
    window: 150ms
    match: interpolate
  wall:
    use: map
    from: sighting
    with:
      expression: "{ x: pose.x + range * cos(pose.heading), y: pose.y + range * sin(pose.heading) }"
  out:
    use: log-out
    from: wall
