import type { LiveSensorContext, NodeContext } from "../../core/context.ts";
import type { CableParams } from "./cable.ts";
import { encodeMessage, NOTE_OFF, NOTE_ON } from "./messages.ts";
import { midiParser } from "./parser.ts";
import { openRawInput, openRawOutput } from "./raw-device.ts";
import { openInputPort, openOutputPort } from "./system-port.ts";

const TIMING_TYPES = ["clock", "quarter-frame"];

export async function listenToMidi(
  context: LiveSensorContext<CableParams & { readonly channel: number | undefined }>,
): Promise<void> {
  const { device, path, channel } = context.params;
  const parse = midiParser(
    (message) => {
      if (channel !== undefined && (message.channel ?? channel) !== channel) return;
      context.emit(message, undefined, TIMING_TYPES.includes(message.type) ? "timing" : undefined);
    },
    (reason) => context.drop("unreadable", reason),
  );
  const cable = path === undefined ? await openInputPort(device, parse) : openRawInput(path, context, parse);
  context.onClose(cable.close);
  context.note(`listening to ${path ?? device ?? "the MIDI port"}`);
}

export interface Player {
  play(value: unknown): void;
  close(): Promise<void>;
}

export async function openPlayer(
  context: NodeContext<CableParams & { readonly channel: number }>,
): Promise<Player> {
  const { device, path, channel } = context.params;
  const cable = path === undefined ? await openOutputPort(device) : openRawOutput(path, context);
  /** The release of each note that sounds, so that none is left hanging at the end. */
  const releases = new Map<number, number[]>();
  return {
    play(value): void {
      const messages = (Array.isArray(value) ? value : [value]).map((each) => encodeMessage(each, channel));
      for (const bytes of messages) {
        cable.send(bytes);
        const [status = 0, note = 0, velocity = 0] = bytes;
        const [type, voice] = [status & 0xf0, status & 0x0f];
        if (type === NOTE_ON && velocity > 0) releases.set(128 * voice + note, [NOTE_OFF + voice, note, 0]);
        else if (type === NOTE_ON || type === NOTE_OFF) releases.delete(128 * voice + note);
      }
    },
    async close(): Promise<void> {
      try {
        for (const release of releases.values()) cable.send(release);
      } catch {
        context.warn("could not release the notes that were sounding");
      }
      await cable.close();
    },
  };
}
