"""Prints each topic of some bags as rosbags reads it, in the form that bag-in promises."""
import dataclasses
import json
import sys
from pathlib import Path

import numpy
from rosbags.highlevel import AnyReader, AnyReaderError
from rosbags.typesys import Stores, get_typestore


def plain(value):
    if dataclasses.is_dataclass(value):
        # Constants have defaults.
        names = [field.name for field in dataclasses.fields(value) if field.default is dataclasses.MISSING]
        return {name: plain(getattr(value, name)) for name in names if name != "structure_needs_at_least_one_member"}
    if isinstance(value, (list, numpy.ndarray)):
        return [plain(item) for item in (value if isinstance(value, list) else value.tolist())]
    return str(value) if isinstance(value, int) and abs(value) >= 2**53 else value


def read(path):
    topics = {}
    with AnyReader([Path(path)], default_typestore=get_typestore(Stores.ROS2_FOXY)) as reader:
        for connection, logged, data in reader.messages():
            try:
                value = plain(reader.deserialize(data, connection.msgtype))
            except AnyReaderError:
                value = None
            topics.setdefault(connection.topic, []).append({"logged": logged // 1000, "value": value})
    return topics


json.dump([read(path) for path in sys.argv[1:]], sys.stdout)
