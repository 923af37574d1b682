/** A size and a rate for a camera, or a rate and channels for a microphone. The device chooses what is absent. */
export interface Mode {
  readonly width?: number | undefined;
  readonly height?: number | undefined;
  readonly fps?: number | undefined;
  readonly rate?: number | undefined;
  readonly channels?: number | undefined;
}

interface CameraMode {
  readonly width: number;
  readonly height: number;
  readonly fps: number;
}

const USUAL: CameraMode = { width: 1_280, height: 720, fps: 30 };
/** AVFoundation lists each mode with a range of rates, and opens only at the top of a range. */
const LISTED_MODE = /\b([1-9]\d{0,4})x([1-9]\d{0,4})@\[[\d.]{1,20} (\d{1,4}\.\d+)\]fps/g;
/** How DirectShow and ALSA refuse a mode. They list none. */
const BARE_REFUSAL = /Could not set (?:video|audio only) options|cannot set (?:channel count|sample rate)/;

export function modeOptions({ width, height, fps, rate, channels }: Mode): string[] {
  return [
    ...(width && height ? ["-video_size", `${width}x${height}`] : []),
    ...(fps ? ["-framerate", String(fps)] : []),
    ...(rate ? ["-sample_rate", String(rate)] : []),
    ...(channels ? ["-channels", String(channels)] : []),
  ];
}

function listedModes(complaints: string): CameraMode[] {
  return [...complaints.matchAll(LISTED_MODE)].map(([, width, height, fps]) => ({
    width: Number(width),
    height: Number(height),
    fps: Number(fps),
  }));
}

/** The modes that a device listed when it refused one, in words. */
export function describeModes(complaints: string): string {
  const names = listedModes(complaints).map(
    ({ width, height, fps }) => `${width}x${height}@${+fps.toFixed(2)}`,
  );
  return [...new Set(names)].join(", ");
}

/** Lower is better. Frames can be thinned and shrunk afterwards, but not made up, and a wrong shape stretches them. */
function misfit(mode: CameraMode, wanted: Mode): number {
  const shape = wanted.width && wanted.height ? wanted.width / wanted.height : USUAL.width / USUAL.height;
  const width = wanted.width ?? (wanted.height ? wanted.height * shape : USUAL.width);
  const distance = (ratio: number, weightIfShort: number): number =>
    Math.abs(Math.log(ratio)) * (ratio < 0.99 ? weightIfShort : 1);
  return (
    distance(mode.fps / (wanted.fps ?? USUAL.fps), 20) +
    distance(mode.width / width, 10) +
    5 * distance(mode.width / mode.height / shape, 1)
  );
}

/** What to ask of a device that refused a mode with these complaints. Nothing, if its trouble was another. */
export function modeAfterRefusal(complaints: string, wanted: Mode): Mode | undefined {
  const [best] = listedModes(complaints).sort((a, b) => misfit(a, wanted) - misfit(b, wanted));
  return best ?? (BARE_REFUSAL.test(complaints) ? {} : undefined);
}
