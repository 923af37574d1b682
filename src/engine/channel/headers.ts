import type { ObjectHeader } from "../../core/context.ts";
import { sizeOf } from "../../core/size.ts";
import type { Header } from "../../core/stream.ts";
import { MILLISECOND, type Micros } from "../../core/time.ts";

/** Every header is built with its members in this order, so that the hot path sees one shape. */
export function changeHeader(header: Header, changes: Partial<Header>): Header {
  return {
    id: changes.id ?? header.id,
    time: changes.time ?? header.time,
    key: "key" in changes ? changes.key : header.key,
    source: header.source,
    enteredAt: changes.enteredAt ?? header.enteredAt,
    quality: changes.quality ?? header.quality,
    trace: "trace" in changes ? changes.trace : header.trace,
  };
}

export function describeObject(value: unknown, header: Header, now: Micros): ObjectHeader {
  const { id, time, key, source, quality, trace } = header;
  return {
    id,
    time,
    key,
    source,
    size: sizeOf(value),
    precision: quality.precision,
    memberPrecision: quality.memberPrecision,
    delay: Math.max(0, now - header.enteredAt) / MILLISECOND,
    resource: quality.resource,
    trace,
  };
}
