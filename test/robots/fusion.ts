/** Fuses a drive's camera with its IMU and poses, and prints what can be checked. */
export function fusionOf(path) {
  const topic = (name) => ({ use: "bag-in", with: { path, topic: name } });
  const expression = `{
    pixel: [frame.data[0], frame.data[1], frame.data[2]],
    imu: map(imu, each => each.angular_velocity.x),
    pose: pose.pose
  }`;
  return {
    nodes: {
      camera: topic("/camera"),
      imu: topic("/imu"),
      poses: topic("/pose"),
      fused: {
        from: {
          frame: "camera",
          imu: { node: "imu", match: "between" },
          pose: { node: "poses", match: "interpolate", quaternions: "pose.orientation" },
        },
        window: "200ms",
      },
      brief: { use: "map", from: "fused", with: { expression } },
      out: { use: "log-out", from: "brief" },
    },
  };
}
