// A region of a page lies between `<!-- bench NAME -->` and the next `<!-- end -->`.
const END = "<!-- end -->";

function find(page, name) {
  const mark = `<!-- bench ${name} -->`;
  const from = page.indexOf(mark) + mark.length;
  const to = page.indexOf(END, from);
  if (!page.includes(mark) || to < 0 || page.slice(from, to).includes("<!-- bench "))
    throw new Error(`The page has no region from ${mark} to ${END}`);
  return { from, to };
}

export function withRegion(page, name, text) {
  const { from, to } = find(page, name);
  return `${page.slice(0, from)}\n\n${text}\n\n${page.slice(to)}`;
}

/** The heading that a region stands under, with its anchor and its place in the page. */
export function sectionOf(page, name) {
  const { from } = find(page, name);
  const [, heading] = [...page.slice(0, from).matchAll(/^#+ (.*)$/gm)].at(-1);
  const anchor = heading
    .toLowerCase()
    .replace(/[^\w -]/g, "")
    .replaceAll(" ", "-");
  return { heading, anchor, place: from };
}
