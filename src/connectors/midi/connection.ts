import type { LiveSensorContext, NodeContext } from "../../core/context.ts";
import type { CableParams, InputEvents } from "./cable.ts";
import { encodeMessage, NOTE_OFF, NOTE_ON } from "./messages.ts";
import { midiParser } from "./parser.ts";
import { openRawInput, openRawOutput } from "./raw-device.ts";
import { openInputPort, openOutputPort } from "./system-port.ts";

const TIMING_TYPES = ["clock", "quarter-frame"];

export async function listenToMidi(
  context: LiveSensorContext<CableParams & { readonly channel: number | undefined }>,
): Promise<void> {
  const { device, path, channel } = context.params;
  const newParser = (): ReturnType<typeof midiParser> =>
    midiParser(
      (message) => {
        if (channel !== undefined && (message.channel ?? channel) !== channel) return;
        context.emit(message, undefined, TIMING_TYPES.includes(message.type) ? "timing" : undefined);
      },
      (reason) => context.drop("unreadable", reason),
    );
  let parse = newParser();
  const events: InputEvents = {
    onBytes: (bytes) => parse(bytes),
    // Half a message from before the unplugging must not be finished by what comes now.
    onBack() {
      parse = newParser();
    },
  };
  const cable =
    path === undefined ? await openInputPort(context, events) : openRawInput(path, context, events);
  context.onClose(() => cable.close());
  context.note(`listening to ${path ?? device ?? "the MIDI port"}`);
}

export interface Player {
  play(value: unknown): void;
  close(): Promise<void>;
}

export async function openPlayer(
  context: NodeContext<CableParams & { readonly channel: number }>,
): Promise<Player> {
  const { path, channel } = context.params;
  /** The release of each note that may be sounding, so that none is left hanging. */
  const releases = new Map<number, number[]>();
  /** The notes whose release was lost. An instrument behind an unplugged interface still holds them. */
  const stuck = new Set<number>();
  const onBack = (): void => release([...stuck]);
  const cable =
    path === undefined ? await openOutputPort(context, onBack) : openRawOutput(path, context, onBack);

  function send(bytes: number[], onLost: () => void): void {
    const [status = 0, note = 0, velocity = 0] = bytes;
    const [type, voice] = [status & 0xf0, status & 0x0f];
    if (type !== NOTE_ON && type !== NOTE_OFF) return void cable.send(bytes, onLost);
    const [id, noteOff] = [128 * voice + note, [NOTE_OFF + voice, note, 0]];
    const isPressed = type === NOTE_ON && velocity > 0;
    let isLost = false;
    cable.send(bytes, () => {
      isLost = true;
      onLost();
      if (isPressed) return;
      releases.set(id, noteOff);
      stuck.add(id);
    });
    if (isLost) return;
    stuck.delete(id);
    if (isPressed) releases.set(id, noteOff);
    else releases.delete(id);
  }

  function release(notes: readonly number[]): void {
    for (const id of notes) send(releases.get(id) as number[], () => {});
  }

  return {
    play(value): void {
      const messages = (Array.isArray(value) ? value : [value]).map((each) => encodeMessage(each, channel));
      let isCounted = false;
      const onLost = (): void => {
        if (!isCounted) context.drop("offline");
        isCounted = true;
      };
      for (const bytes of messages) send(bytes, onLost);
    },
    async close(): Promise<void> {
      try {
        release([...releases.keys()]);
      } catch {
        // The device is too far behind, and the warning below covers it.
      }
      await cable.close();
      if (releases.size > 0) context.warn("could not release the notes that were sounding");
    },
  };
}
