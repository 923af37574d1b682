import { hostname } from "node:os";
import { expect, test } from "vitest";
import { refusalOf } from "./guard.ts";

test.each([
  [{ host: "localhost:80", origin: "http://localhost" }, true],
  [{ host: "[::1]:8080", origin: "http://[::1]:8080" }, true],
  [{ host: "127.0.0.1:8080", origin: "https://named.example" }, true],
  [{ host: "127.0.0.1:8080", origin: "http://127.0.0.1:8081" }, false],
  [{ host: "127.0.0.1:8080", origin: "null" }, false],
  [{ host: "rebound.example:8080", origin: "http://rebound.example:8080" }, false],
  [{ host: "127.0.0.1.example" }, false],
  [{ host: "rebound.example@127.0.0.1" }, false],
  [{}, false],
])("%j passes: %s", (headers, passes) => {
  expect(refusalOf(headers, "127.0.0.1", ["https://named.example"]) === undefined).toBe(passes);
});

test("the machine's own name counts only on a listener that is open to the network", () => {
  const headers = { host: `${hostname()}.local:8080` };
  expect(refusalOf(headers, "0.0.0.0", [])).toBeUndefined();
  expect(refusalOf(headers, "127.0.0.1", [])).toMatch(/not this machine's/);
});

test("a listener that speaks TLS has https for its own origin", () => {
  const from = (origin) => refusalOf({ host: "127.0.0.1:8443", origin }, "127.0.0.1", [], { isSecure: true });
  expect([from("https://127.0.0.1:8443"), from("http://127.0.0.1:8443")]).toEqual([
    undefined,
    "pages from http://127.0.0.1:8443 are not allowed",
  ]);
});
