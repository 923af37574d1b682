"""Runs a Python function as a Tutti operator, by version 1 of the framing in docs/subprocess.md."""

import array
import json
import math
import os
import sys
import traceback

TYPE_CODES = {
    "int8": "b", "uint8": "B", "int16": "h", "uint16": "H", "int32": "i", "uint32": "I",
    "int64": "q", "uint64": "Q", "float32": "f", "float64": "d",
}
TYPE_NAMES = {code: name for name, code in TYPE_CODES.items()}


def _read(stream):
    """The next message, or None at the end. Bytes come as `bytes`, and other arrays as `array.array`."""
    line = stream.readline()
    if not line:
        return None
    raw = stream.read(json.loads(line)["bytes"])

    def unpack(record):
        kind = record.get("$type")
        if kind in TYPE_CODES or kind == "buffer":
            part = raw[record["offset"] : record["offset"] + record["length"]]
            return part if kind in ("uint8", "buffer") else array.array(TYPE_CODES[kind], part)
        if kind == "undefined":
            return None
        convert = {"number": float, "bigint": int}.get(kind)
        return convert(record["value"]) if convert else record

    return json.loads(line, object_hook=unpack)


def _frame(message):
    raw = bytearray()

    def pack(value):
        if isinstance(value, dict):
            return {name: pack(member) for name, member in value.items()}
        if isinstance(value, (list, tuple)):
            return [pack(item) for item in value]
        if isinstance(value, float) and not math.isfinite(value):
            return {"$type": "number", "value": json.dumps(value)}
        if isinstance(value, int) and abs(value) > 2**53:
            return {"$type": "bigint", "value": str(value)}
        if isinstance(value, (bytes, bytearray, array.array)):
            offset = len(raw)
            raw.extend(bytes(value))
            kind = TYPE_NAMES[getattr(value, "typecode", "B")]
            return {"$type": kind, "offset": offset, "length": len(raw) - offset}
        return value

    header = pack(message)
    return json.dumps({**header, "bytes": len(raw)}).encode() + b"\n" + raw


def serve(process):
    """Calls `process(value, context)` for each object. It returns the result, or None to emit nothing.

    `context` holds `options`, `time` and `key`. An exception drops that one object.
    """
    # Standard output carries the answers, so whatever else is printed goes to standard error.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    sys.stdout = sys.stderr

    def send(framed):
        answers.write(framed)
        answers.flush()

    options = _read(sys.stdin.buffer)["options"]
    send(_frame({"tutti": 1}))
    while (request := _read(sys.stdin.buffer)) is not None:
        try:
            result = process(request["value"], {"options": options, "time": request["time"], "key": request["key"]})
            framed = _frame({"id": request["id"], "values": [] if result is None else [result]})
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            framed = _frame({"id": request["id"], "error": f"{error!r} at {place.filename}:{place.lineno}"})
        send(framed)
