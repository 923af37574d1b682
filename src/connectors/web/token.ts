import { createHash, timingSafeEqual } from "node:crypto";

/** Takes the same time however much of `given` is right. */
export function isToken(given: unknown, token: string): boolean {
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  return typeof given === "string" && timingSafeEqual(digest(given), digest(token));
}
