const LONGEST_TOPIC_BYTES = 65_535;
/** MQTT's shared subscriptions, and the older kinds of EMQX. */
const GROUP_PREFIX = /^\$(?:share\/[^/]+|queue|exclusive)\//;

function isWildcard(level: string | undefined): boolean {
  return level === "+" || level === "#";
}

export function hasWildcard(filter: string): boolean {
  return filter.includes("+") || filter.includes("#");
}

function textMistake(topic: string): string | undefined {
  if (topic === "") return "A topic cannot be empty.";
  // A broker hangs up at these, and would do so again each time that the message was sent anew.
  if (/[\p{Cc}\p{Noncharacter_Code_Point}]/u.test(topic)) return "A topic cannot hold control characters.";
  return Buffer.byteLength(topic) > LONGEST_TOPIC_BYTES
    ? `A topic cannot be over ${LONGEST_TOPIC_BYTES} bytes long.`
    : undefined;
}

export function topicMistake(topic: string): string | undefined {
  return hasWildcard(topic)
    ? `Cannot publish to "${topic}": + and # are for subscribing.`
    : textMistake(topic);
}

export function filterMistake(filter: string): string | undefined {
  const levels = filter.split("/");
  if (levels.some((level) => /[+#]/.test(level) && !isWildcard(level))) {
    return `In "${filter}", + and # must each stand alone between slashes.`;
  }
  return levels.slice(0, -1).includes("#") ? `In "${filter}", # must come last.` : textMistake(filter);
}

/** Whether some topic matches both. A topic is a filter that matches only itself. */
export function overlaps(first: string, second: string): boolean {
  if (!hasWildcard(first) && !hasWildcard(second)) return first === second;
  const [a, b] = [first.split("/"), second.split("/")];
  // Wildcards at the start do not reach a broker's own topics.
  if (first.startsWith("$") !== second.startsWith("$")) return false;
  for (let index = 0; index < Math.max(a.length, b.length); index++) {
    const [one, other] = [a[index], b[index]];
    if (one === "#" || other === "#") return true;
    if (one === undefined || other === undefined) return false;
    if (one !== other && one !== "+" && other !== "+") return false;
  }
  return true;
}

/** What comes by a shared subscription has a topic without the group's name. */
export function wants(filter: string, topic: string): boolean {
  return overlaps(filter.replace(GROUP_PREFIX, ""), topic);
}

/** Whether the broker treats the filter in a way of its own, so that it cannot be merged with others. */
export function isGrouped(filter: string): boolean {
  return GROUP_PREFIX.test(filter);
}

/** The narrowest filter that matches all that two overlapping ones do. */
function widen(first: string, second: string): string {
  const [a, b] = [first.split("/"), second.split("/")];
  const levels: string[] = [];
  for (let index = 0; index < Math.max(a.length, b.length); index++) {
    if (a[index] === "#" || b[index] === "#") return [...levels, "#"].join("/");
    levels.push(a[index] === b[index] ? (a[index] as string) : "+");
  }
  return levels.join("/");
}

/** Whether one subscription serves both filters, or else two that have no topic in common do. */
export function nestOrPart(first: string, second: string): boolean {
  return !overlaps(first, second) || [first, second].includes(widen(first, second));
}

/**
 * Filters that match all that the given ones do, with no topic matched twice. A broker may send a copy for
 * each filter that matches, and copies cannot be told from a repeated message.
 */
export function disjointCover(filters: readonly string[]): string[] {
  const cover: string[] = [];
  const waiting = filters.filter(hasWildcard);
  for (let filter = waiting.pop(); filter !== undefined; filter = waiting.pop()) {
    const clash = cover.findIndex((other) => overlaps(other, filter));
    if (clash < 0) cover.push(filter);
    else waiting.push(widen(filter, cover.splice(clash, 1)[0] as string));
  }
  // Plain topics widen nothing, and there may be hundreds of them.
  const plain = filters.filter(
    (topic) => !hasWildcard(topic) && !cover.some((wide) => overlaps(wide, topic)),
  );
  return [...cover, ...new Set(plain)];
}
