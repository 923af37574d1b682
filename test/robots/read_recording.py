"""Reads a recording by its own schemas, checks those against Foxglove's, and prints what each topic holds."""
import hashlib
import importlib
import io
import json
import sys

import jsonschema
from mcap.reader import make_reader
from mcap_protobuf.decoder import DecoderFactory
from PIL import Image


def as_foxglove_reads(name, data, ours):
    kind = name.removeprefix("foxglove.")
    theirs = getattr(importlib.import_module(f"foxglove_schemas_protobuf.{kind}_pb2"), kind).FromString(data)
    for field in theirs.DESCRIPTOR.fields:
        own = ours.DESCRIPTOR.fields_by_name[field.name]
        assert (own.number, own.type) == (field.number, field.type), field.name
    return theirs


def describe(schema, message):
    if schema.encoding == "jsonschema":
        jsonschema.validate(json.loads(message.data), json.loads(schema.data))
        return json.loads(message.data)
    ours = decoders.decoder_for("protobuf", schema)(message.data)
    value = as_foxglove_reads(schema.name, message.data, ours)
    assert value.timestamp.ToNanoseconds() == message.log_time
    if schema.name == "foxglove.RawAudio":
        return [value.format, value.sample_rate, value.number_of_channels, len(value.data)]
    if schema.name == "foxglove.RawImage":
        return [value.encoding, value.width, value.height, value.step, hashlib.sha256(value.data).hexdigest()]
    picture = Image.open(io.BytesIO(value.data))
    picture.load()
    return [value.format, picture.format, *picture.size]


decoders = DecoderFactory()
topics = {}
with open(sys.argv[1], "rb") as file:
    for schema, channel, message in make_reader(file, validate_crcs=True).iter_messages():
        topic = topics.setdefault(channel.topic, {"schema": schema.name, "values": []})
        topic["values"].append(describe(schema, message))
json.dump(topics, sys.stdout)
