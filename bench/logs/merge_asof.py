"""Fuses two logs as the benchmark's workflow does: python3 merge_asof.py FIRST SECOND OUTPUT."""
import sys

import pandas

first, second = (pandas.read_csv(path) for path in sys.argv[1:3])
second["other_time"] = second["time"]
fused = pandas.merge_asof(first, second, on="time", direction="nearest", tolerance=0.004)
fused.dropna().to_csv(sys.argv[3], index=False)
