"""Where the benchmark's own files are, and where `setup` puts the peers."""

import os
from pathlib import Path

BENCH = Path(__file__).resolve().parent.parent
CACHE = Path(
    os.environ.get("LSC_BENCH_CACHE") or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lsc-bench"
)
BIN = CACHE / "cpython" / "bin"
PYTHON = BIN / "python"
PYPY = CACHE / "pypy" / "bin" / "pypy3"
