/** The file that describes a ROS 2 bag. As a path, it stands for its folder. */
export const METADATA = "metadata.yaml";

export const FRAMES_PARAM = {
  type: "boolean",
  default: true,
  summary: "Whether images become frames. If not, they stay messages, with their header and bytes.",
} as const;
