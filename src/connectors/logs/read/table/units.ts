const SYMBOL = String.raw`(?:[pnuµμmcdhkMG]?(?:m|s|g|V|A|Wh?|J|N|Pa|Hz|T|S|[lL]|[Oo]hms?|uS|Ω|bar|mol|lx)|K|h|hr|min|sec|rad|deg|°|in|ft|lbs?|psi|mb|mmHg|inHg|dBm?A?|pp[mbt]|rpm|bpm|mph|kph|kn|kts|G|Nm|Nmm|N\.mm?|PSU|NTU|pH|%|%RH|RH%)`;
const COMPOUND = new RegExp(
  String.raw`^${SYMBOL}(?:\^?-?[\d²³])?(?: ?[/*· ] ?${SYMBOL}(?:\^?-?[\d²³])?){0,3}$`,
);
const WORD =
  /^(?:(?:°|º|deg(?:rees?)?)[ _]?[CFK]|(?:milli|micro|kilo|centi)?(?:volts?|amps?|met(?:er|re)s?|watts?|gauss)(?:\/\w+)?|m?secs?|usec|degrees?|radians?|celsius|percent|lux|counts|unitless|arb|no_units|(?:yy(?:yy)?|dd|mm|hh)[-/.:][ymdhs:/. -]+)$/i;

function isUnit(cell: string): boolean {
  return (
    cell.length <= 40 &&
    (/^[([].*[)\]]$/.test(cell) || COMPOUND.test(cell.replace(/[()]/g, "")) || WORD.test(cell))
  );
}

/** The share of a line's filled cells that are units of measure. */
export function unitShare(cells: readonly string[]): number {
  const filled = cells.filter(Boolean);
  return filled.filter(isUnit).length / (filled.length || 1);
}
