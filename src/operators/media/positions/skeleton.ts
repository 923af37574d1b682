/** The joints of BlazePose, in its order. Left is the person's own. */
export const JOINTS: readonly string[] = [
  "nose",
  ...["left", "right"].flatMap((side) => [`${side}EyeInner`, `${side}Eye`, `${side}EyeOuter`]),
  ...[
    "Ear",
    "Mouth",
    "Shoulder",
    "Elbow",
    "Wrist",
    "Pinky",
    "Index",
    "Thumb",
    "Hip",
    "Knee",
    "Ankle",
    "Heel",
    "Toe",
  ].flatMap((part) => [`left${part}`, `right${part}`]),
];

const LIMBS = [
  ["Shoulder", "Elbow"],
  ["Elbow", "Wrist"],
  ["Wrist", "Index"],
  ["Shoulder", "Hip"],
  ["Hip", "Knee"],
  ["Knee", "Ankle"],
  ["Ankle", "Toe"],
];

export const BONES: readonly (readonly [string, string])[] = [
  ["leftShoulder", "rightShoulder"],
  ["leftHip", "rightHip"],
  ...["left", "right"].flatMap((side) =>
    LIMBS.map(([from, to]) => [`${side}${from}`, `${side}${to}`] as const),
  ),
];
