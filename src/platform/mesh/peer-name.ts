import { MistakeError } from "../../core/errors.ts";

export const PEER_NAME = /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.-]{0,39}$/u;

export function checkPeerName(name: string): void {
  if (PEER_NAME.test(name)) return;
  const hint = 'Use up to 40 letters, digits, "-", "_" and ".", as in stage-left.';
  throw new MistakeError({ message: `"${name}" cannot be a peer's name.`, hint });
}
