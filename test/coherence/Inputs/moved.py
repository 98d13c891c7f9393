"""moved.py PROFILE: prints how many whole arrays of common.h went each way, and what moved them."""

import json
import sys
from pathlib import Path

ARRAY = 65536
profile = json.loads(Path(sys.argv[1]).read_text())
print("up", profile["bytes_to_device"] // ARRAY, "down", profile["bytes_to_host"] // ARRAY)
for copy in sorted(profile["copies"], key=lambda copy: copy["line"]):
    print(f"{Path(copy['file']).name}:{copy['line']}: {copy['cause']}:", end=" ")
    print(copy["bytes_to_device"], copy["bytes_to_host"], copy["bytes_forgotten"])
print("inspections", sum(loop["inspections"] for loop in profile["loops"]))
