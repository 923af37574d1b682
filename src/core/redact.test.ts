import { expect, test } from "vitest";
import { hidePasswords, redactParams } from "./redact.ts";

test.each([
  ["rtsp://admin:hunter2@cam.local:554/live", "rtsp://admin:***@cam.local:554/live"],
  ["rtsp://admin:p@ss/w#rd@cam.local/live", "rtsp://admin:***@cam.local/live"],
  ["rtsp://admin:1234@cam.local", "rtsp://admin:***@cam.local"],
  ["mqtt://me@home.example:pw@broker", "mqtt://me@home.example:***@broker"],
  ["mqtt://:pw@[::1]:1883", "mqtt://:***@[::1]:1883"],
  ["http://cam/video?user=a&pwd=b&size=2", "http://cam/video?user=***&pwd=***&size=***"],
  ["http://cam/live.cgi?loginuse=admin&loginpas=a;b?c", "http://cam/live.cgi?loginuse=***&loginpas=***"],
  ["rtsp://cam/user=a&password=b&channel=1.sdp", "rtsp://cam/user=a&password=***&channel=1.sdp"],
  [
    "open 'ws://a:b@c' or ws://d/?access_token=e failed",
    "open 'ws://a:***@c' or ws://d/?access_token=*** failed",
  ],
])("hides the password in %s", (text, hidden) => {
  expect(hidePasswords(text)).toBe(hidden);
});

test.each(["http://host:8080/@me", "ws://[::1]:80/a@b", "rtsp://admin@cam", "a:b@c", "/data/a.mp4"])(
  "leaves %s as it is",
  (text) => expect(hidePasswords(text)).toBe(text),
);

test("hides secret parameters, and URLs at any depth", () => {
  const secret = { type: "string", summary: "", secret: true };
  const params = { password: "pw", token: undefined, port: 1, more: [{ url: "mqtt://a:b@c" }] };
  expect(redactParams(params, { password: secret, token: secret })).toEqual({
    password: "***",
    port: 1,
    more: [{ url: "mqtt://a:***@c" }],
  });
});
