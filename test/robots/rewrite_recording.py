"""Copies an MCAP file with LZ4 and other chunks, as a tool that filters or compresses one does."""
import sys

from mcap.reader import make_reader
from mcap.writer import CompressionType, Writer

with open(sys.argv[1], "rb") as source, open(sys.argv[2], "wb") as target:
    reader, writer = make_reader(source), Writer(target, chunk_size=3_000_000, compression=CompressionType.LZ4)
    writer.start()
    ids = {}
    for schema, channel, message in reader.iter_messages():
        if channel.id not in ids:
            schema_id = writer.register_schema(schema.name, schema.encoding, schema.data)
            ids[channel.id] = writer.register_channel(channel.topic, channel.message_encoding, schema_id, channel.metadata)
        writer.add_message(ids[channel.id], message.log_time, message.data, message.publish_time)
    for record in reader.iter_metadata():
        writer.add_metadata(record.name, record.metadata)
    writer.finish()
print(len(ids))
