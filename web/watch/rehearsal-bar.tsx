import { type ReactNode, useEffect, useRef, useState } from "react";
import type { RecordingCard, ReplaySettings } from "../../src/editor/protocol.ts";
import { figure, playTime } from "../format.ts";
import { Icon } from "../shell/parts.tsx";
import { act } from "../state/act.ts";
import { save } from "../state/draft.ts";
import { ask } from "../state/link.ts";
import { editor, live } from "../state/state.ts";
import { useStore } from "../state/store.ts";

function Check({
  label,
  checked,
  onChange,
}: {
  label: string;
  checked: boolean;
  onChange(checked: boolean): void;
}): ReactNode {
  return (
    <label className="row">
      <input type="checkbox" checked={checked} onChange={({ target }) => onChange(target.checked)} /> {label}
    </label>
  );
}

function Recorder(): ReactNode {
  const recording = useStore(live, ({ rehearsal }) => rehearsal?.recording);
  const hasVideo = useStore(live, ({ pictures }) => pictures.size > 0);
  const [lossy, setLossy] = useState(false);
  if (recording) {
    return (
      <>
        <button type="button" className="recording" onClick={() => act({ type: "endRecording" })}>
          End recording
        </button>
        <span className="hint">
          {playTime(recording.lengthMs)} in {recording.name}
        </span>
      </>
    );
  }
  return (
    <>
      <button type="button" onClick={() => act({ type: "record", lossy })}>
        Record
      </button>
      {hasVideo && <Check label="Frames as JPEG" checked={lossy} onChange={setLossy} />}
      <span className="hint">Saves what the sensors emit in the folder “rehearsals”, to replay later.</span>
    </>
  );
}

/** The replay starts afresh where the knob is let go, and not at each place that it passes. */
function Scrubber({
  positionMs,
  lengthMs,
  onSeek,
}: {
  positionMs: number;
  lengthMs: number;
  onSeek(ms: number): Promise<unknown>;
}): ReactNode {
  const [heldMs, setHeld] = useState<number>();
  const slider = useRef<HTMLInputElement>(null);
  const seek = useRef(onSeek);
  seek.current = onSeek;
  useEffect(() => {
    const input = slider.current as HTMLInputElement;
    const onRelease = (): void => {
      const ms = input.valueAsNumber;
      void seek.current(ms).then(() => setHeld((held) => (held === ms ? undefined : held)));
    };
    // React's `onChange` is the browser's `input`, which comes at each step of a drag.
    input.addEventListener("change", onRelease);
    return () => input.removeEventListener("change", onRelease);
  }, []);
  const shownMs = heldMs ?? positionMs;
  return (
    <>
      <input
        ref={slider}
        type="range"
        aria-label="Position"
        min={0}
        max={lengthMs}
        step={100}
        value={shownMs}
        onChange={({ target }) => setHeld(target.valueAsNumber)}
      />
      <output>
        {playTime(shownMs)} / {playTime(lengthMs)}
      </output>
    </>
  );
}

function Player({ isPlaying }: { isPlaying: boolean }): ReactNode {
  const replay = useStore(live, ({ rehearsal }) => rehearsal?.replay);
  const [recordings, setRecordings] = useState<readonly RecordingCard[]>();
  const [wishes, setWishes] = useState<Partial<ReplaySettings>>({});
  const refresh = (): void => void ask({ type: "recordings" }).then(setRecordings, () => {});
  useEffect(refresh, []);
  // While a replay plays, its settings show and not this page's wishes, since another page may have started it.
  const {
    name = recordings?.[0]?.name,
    startMs = 0,
    loops = false,
    isArmed = false,
  } = isPlaying ? { ...replay } : { ...replay, isArmed: false, ...wishes };
  if (name === undefined)
    return (
      recordings && (
        <span className="hint">Record a run here, and you can replay it while you change parameters.</span>
      )
    );
  const settings = { name, startMs, loops, isArmed };
  const play = async (changes: Partial<ReplaySettings>): Promise<void> => {
    setWishes({ ...settings, ...changes });
    if (await save()) await act({ type: "replay", ...settings, ...changes });
  };
  const wish = (changes: Partial<ReplaySettings>): void =>
    isPlaying ? void play(changes) : setWishes({ ...settings, ...changes });
  return (
    <>
      <select
        aria-label="Recording"
        value={name}
        onFocus={refresh}
        onChange={({ target }) => wish({ name: target.value, startMs: 0 })}
      >
        {recordings?.map((card) => (
          <option key={card.name} value={card.name}>
            {card.name.split("/").at(-1)} ({figure(card.bytes / 1e6, 2)} MB)
          </option>
        ))}
      </select>
      <button type="button" title={`From ${playTime(startMs)}`} onClick={() => play({})}>
        <Icon name="play" />
        Replay
      </button>
      {replay?.name === name && (
        <Scrubber
          positionMs={replay.positionMs}
          lengthMs={replay.lengthMs}
          onSeek={(ms) => play({ startMs: ms })}
        />
      )}
      <Check
        label={startMs > 0 ? `Loop from ${playTime(startMs)}` : "Loop"}
        checked={loops}
        onChange={(checked) => wish({ loops: checked })}
      />
      <Check
        label="Let lights and devices act"
        checked={isArmed}
        onChange={(checked) => wish({ isArmed: checked })}
      />
    </>
  );
}

export function RehearsalBar(): ReactNode {
  const { phase, staging } = useStore(editor, ({ run }) => run);
  if (staging === "deployed") return null;
  const isLive = phase !== "stopped" && staging === undefined;
  return (
    <section className="rehearsal" aria-label="Rehearsal">
      {isLive ? <Recorder /> : <Player isPlaying={staging === "replay"} />}
    </section>
  );
}
