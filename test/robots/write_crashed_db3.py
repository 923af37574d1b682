"""Leaves a bag as a killed recorder of ROS 2 Foxy would, with no definitions, and prints the texts that it committed."""
import json
import os
import random
import sqlite3
import struct
import sys

random.seed(1)
database = sqlite3.connect(os.path.join(sys.argv[1], "a_0.db3"))
database.executescript("""
    PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 60; PRAGMA synchronous = OFF; PRAGMA cache_size = 5;
    CREATE TABLE topics(id INTEGER PRIMARY KEY, name TEXT, type TEXT, serialization_format TEXT);
    CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id INTEGER, timestamp INTEGER, data BLOB);
    CREATE INDEX timestamp_idx ON messages (timestamp ASC);
    INSERT INTO topics VALUES (1, '/chatter', 'std_msgs/msg/String', 'cdr');
""")
# Some lengths lie on either side of where a row spills onto other pages.
texts = [f"{index} " + "x" * random.choice([0, 300, random.randint(4020, 4070), 9000]) for index in range(300)]
for index, text in enumerate(texts):
    data = b"\0\1\0\0" + struct.pack("<I", len(text) + 1) + text.encode() + b"\0"
    database.execute("INSERT INTO messages VALUES (NULL, 1, ?, ?)", (10**18 + index * 10**6, data))
    if index < 280 and index % 7 == 6:
        database.commit()
print(json.dumps(texts[:280]), flush=True)
os._exit(0)
