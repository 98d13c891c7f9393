"""check_trace.py TRACE PROFILE: the trace is well formed, and agrees with the profile."""

import itertools
import json
import math
import sys
from pathlib import Path

events = json.loads(Path(sys.argv[1]).read_text())["traceEvents"]
(loop,) = json.loads(Path(sys.argv[2]).read_text())["loops"]
spans = [event for event in events if event["ph"] == "X"]
for kind in ("kernel", "build", "to_device", "to_host"):
    total = sum(span["dur"] for span in spans if span["cat"] == kind) / 1e6
    assert total > 0 and math.isclose(total, loop[f"{kind}_seconds"], rel_tol=1e-6), kind
assert 0 < loop["bus_seconds"] <= loop["to_device_seconds"] + loop["to_host_seconds"] + 1e-9

spans.sort(key=lambda span: (span["tid"], span["ts"]))
for first, second in itertools.pairwise(spans):
    assert first["tid"] != second["tid"] or first["ts"] + first["dur"] <= second["ts"] + 1
names = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
kernels = [span for span in spans if span["cat"] == "kernel"]
print(len(kernels), "kernels on", *{names[span["tid"]] for span in kernels})
print(loop["device"], "|", loop["kernel"], "|", loop["grid"])
