import { randomBytes } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import type { LiveSensorContext } from "../../core/context.ts";
import { ownMember } from "../../core/value-path.ts";
import { authorityOf, isLoopback } from "../hosts.ts";
import { ownInterfaces } from "../interfaces.ts";
import { listen, respond } from "../web/listener.ts";
import { pathOf, respondWithFile } from "../web/page.ts";
import { isToken } from "../web/token.ts";
import { Board } from "./board.ts";
import { type Certificate, makeCertificate, readCertificate, stillServes } from "./certificate.ts";
import { controlsOf, holdsValue } from "./controls.ts";
import { offerDisplay } from "./feed.ts";
import { defaultFile, Memory } from "./memory.ts";
import type { PanelParams } from "./operators.ts";
import { pageFiles } from "./page/files.ts";
import { Phones } from "./phones.ts";

const MOST_MESSAGE_BYTES = 2 ** 16;
const PHONES_RETURN_MS = 3_000;

type PanelContext = LiveSensorContext<PanelParams>;

/** The hosts that a phone might use, the likeliest first. Containers' bridges tend to be in 172.16/12. */
function reachableHosts({ host, peers = [] }: PanelParams): [string, ...string[]] {
  if (host !== "0.0.0.0" && host !== "::") return [host];
  const rank = (address: string): number =>
    [
      peers.includes(address),
      address.startsWith("192.168."),
      !/^(172|169\.254)\./.test(address),
      true,
    ].indexOf(true);
  const [first = "127.0.0.1", ...others] = ownInterfaces()
    .flatMap(({ internal, address }) => (internal ? [] : address))
    .sort((a, b) => rank(a) - rank(b));
  return [first, ...others];
}

async function certificateFor(
  { params }: PanelContext,
  board: Board,
  memory: Memory,
): Promise<Certificate | undefined> {
  const { cert, privateKey, host } = params;
  if (cert !== undefined && privateKey !== undefined) return readCertificate(cert, privateKey);
  // Browsers give motion only to secure pages, and count one from this machine as secure.
  const needsTls = !isLoopback(host) && [...board.controls.values()].some(({ type }) => type === "motion");
  if (!(params.tls ?? needsTls)) return undefined;
  const hosts = reachableHosts(params);
  const kept = memory.remembered.certificate;
  if (kept && stillServes(kept, hosts[0])) return kept;
  const certificate = await makeCertificate([...new Set([...hosts, "localhost", "127.0.0.1"])]);
  memory.keep({ certificate });
  return certificate;
}

function hasToken(request: IncomingMessage, token: string): boolean {
  return isToken(new URLSearchParams(request.url?.split("?")[1]).get("token"), token);
}

async function sayWhere(
  context: PanelContext,
  addresses: readonly string[],
  isSelfSigned: boolean,
): Promise<void> {
  const [first = "", ...others] = addresses;
  if (isLoopback(context.params.host)) {
    context.note(`the panel is at ${first} (this machine only)`);
    context.note(`for phones, and a QR code, add --set ${context.node}.host=0.0.0.0`);
    return;
  }
  const { renderUnicodeCompact } = await import("uqr");
  context.note(
    `the panel is at ${first} (open to the network)\n${renderUnicodeCompact(first, { border: 3 })}`,
  );
  if (others.length > 0) context.note(`on this machine's other networks it is at ${others.join(" and ")}`);
  if (isSelfSigned)
    context.note("a phone will warn once of its certificate, which this machine signed itself");
}

export async function servePanel(context: PanelContext): Promise<void> {
  const { params, node } = context;
  const { host, port, peers = [], remember } = params;
  const file = params.file ?? (port === 0 ? undefined : defaultFile(context.workflow, node, port));
  const memory = await Memory.open(file, context.warn);
  const token = params.token ?? memory.remembered.token ?? randomBytes(16).toString("base64url");
  const board = new Board(controlsOf(params.controls), context);
  if (remember)
    for (const kept of [memory.remembered, context.state]) board.merge(ownMember(kept, "entries"));
  const tls = await certificateFor(context, board, memory);
  const scheme = tls ? "https" : "http";
  const origins = peers.map((peer) => new URL(`${scheme}://${peer}:${port}`).origin);
  const files = pageFiles(origins);
  const phones = new Phones(context, board);

  const onRequest = (request: IncomingMessage, response: ServerResponse): void => {
    // A page cannot see why a WebSocket was refused, so it asks here.
    if (pathOf(request) === "/token") respond(response, 200, hasToken(request, token) ? "right" : "wrong");
    else respondWithFile(files, request, response);
  };
  const listener = await listen({
    host,
    port,
    origins,
    tls,
    maxMessageBytes: MOST_MESSAGE_BYTES,
    admits(request): boolean {
      const isAdmitted = hasToken(request, token);
      if (!isAdmitted) context.warn("refused a connection: its token is wrong or missing");
      return isAdmitted;
    },
    onRequest,
    onSocket: (socket) => phones.add(socket),
    onTrouble: context.warn,
  });
  board.onChange = (control) => {
    phones.tell(control.name);
    if (!remember || !holdsValue(control)) return;
    const kept = { entries: board.moved() };
    memory.keep(kept);
    context.state = kept;
  };
  const withdrawDisplay = offerDisplay(context, board);
  context.onClose(async () => {
    withdrawDisplay();
    phones.close();
    await listener.close();
    await memory.flush();
  });

  // Only now, so that a second run that fails for want of the port cannot change the first one's address.
  if (params.token === undefined && token !== memory.remembered.token) memory.keep({ token });
  await memory.flush();
  if (peers.length > 0) {
    // After a takeover a phone may bring a later change, so the workflow is told nothing until one has had time to.
    const patience = setTimeout(() => board.announce(), PHONES_RETURN_MS);
    context.onClose(() => clearTimeout(patience));
  } else board.announce();
  phones.emitCount();
  const boundPort = Number(listener.authority.split(":").at(-1));
  const addresses = reachableHosts(params).map(
    (name) => `${scheme}://${authorityOf(name, boundPort)}/#${token}`,
  );
  await sayWhere(context, addresses, tls !== undefined && params.cert === undefined);
  const moved = Object.keys(board.moved());
  if (moved.length > 0) context.note(`as they were left last time: ${moved.join(", ")}`);
}
