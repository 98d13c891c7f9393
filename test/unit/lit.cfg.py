# Runs the GoogleTest programs, whose names must end in `-tests`.
from pathlib import Path

import lit.formats

lit_config.load_config(config, str(Path(__file__).resolve().parent.parent / "lit.cfg.py"))

config.name = "parloop-unit"
config.test_format = lit.formats.GoogleTest(".", "-tests")
config.test_source_root = config.test_exec_root = f"{config.test_exec_root}/unit/bin"
