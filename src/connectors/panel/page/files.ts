import type { PageFiles } from "../../web/page.ts";
import { CONTROLS_SCRIPT } from "./controls-script.ts";
import { LINK_SCRIPT } from "./link-script.ts";
import { STYLE } from "./style.ts";

const HTML = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1, viewport-fit=cover">
<meta name="theme-color" content="#0e1014">
<title>Tutti panel</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="page.css">
<header><b>tutti</b><h1></h1><span id="state" role="status">Connecting</span></header>
<p id="trouble" role="alert"></p>
<main inert></main>
<script type="module" src="page.js"></script>
</html>
`;

/** They hold nothing of the panel itself, which only a socket with the token is told. */
export function pageFiles(peerOrigins: readonly string[]): PageFiles {
  const sockets = peerOrigins.map((origin) => origin.replace("http", "ws"));
  // Some browsers do not count a WebSocket as 'self', and the page cannot be told every address that it has.
  const policy = "default-src 'self'; img-src data:; connect-src 'self' ws: wss:; frame-ancestors 'none'";
  return new Map([
    ["/", { type: "text/html", text: HTML, headers: { "content-security-policy": policy } }],
    ["/page.css", { type: "text/css", text: STYLE }],
    ["/page.js", { type: "text/javascript", text: CONTROLS_SCRIPT }],
    [
      "/link.js",
      { type: "text/javascript", text: `const PEERS = ${JSON.stringify(sockets)};${LINK_SCRIPT}` },
    ],
  ]);
}
