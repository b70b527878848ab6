"""The tests marked `long`, which the usual run leaves out. Further arguments go to pytest."""

import subprocess
import sys

from harness import ROOT

sys.exit(subprocess.call([sys.executable, ROOT / "bootstrap.py", "test", "-m", "long", *sys.argv[1:]]))
