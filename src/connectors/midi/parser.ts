import { dataLengthOf, decodeMessage, type MidiMessage, SYSEX, SYSEX_END } from "./messages.ts";

const LONGEST_SYSEX = 65_536;
const FIRST_REAL_TIME = 0xf8;

/** Gives a function that takes a MIDI cable's bytes, in pieces of any size. */
export function midiParser(
  onMessage: (message: MidiMessage) => void,
  onLoss: (reason: string) => void,
): (bytes: Iterable<number>) => void {
  let status: number | undefined;
  let data: number[] = [];

  function takeStatus(byte: number): void {
    if (status === SYSEX && byte === SYSEX_END) onMessage(decodeMessage(SYSEX, data));
    else if (status === SYSEX || data.length > 0) onLoss("a MIDI message was cut short");
    data = [];
    const length = dataLengthOf(byte);
    if (length === 0) onMessage(decodeMessage(byte, []));
    status = length || byte === SYSEX ? byte : undefined;
  }

  function takeData(byte: number, current: number): void {
    data.push(byte);
    if (data.length > LONGEST_SYSEX) onLoss(`a sysex message was over ${LONGEST_SYSEX} bytes`);
    else if (data.length === dataLengthOf(current)) onMessage(decodeMessage(current, data));
    else return;
    data = [];
    // Running status: a channel's next message may leave its status byte out.
    if (current >= SYSEX) status = undefined;
  }

  return (bytes) => {
    for (const byte of bytes) {
      // A real-time byte may stand in the middle of another message.
      if (byte >= FIRST_REAL_TIME) {
        if (dataLengthOf(byte) === 0) onMessage(decodeMessage(byte, []));
      } else if (byte >= 0x80) takeStatus(byte);
      else if (status !== undefined) takeData(byte, status);
    }
  };
}
