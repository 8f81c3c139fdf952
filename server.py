"""Start the HMR daemon, setting up .venv first if need be."""

import os
import runpy
import sys

if sys.version_info < (3, 11):
    sys.exit("HMR needs Python 3.11 or newer, and this is %d.%d. Run it with a newer one." % sys.version_info[:2])

if __name__ == "__main__":
    root = os.path.dirname(os.path.realpath(__file__))
    runpy.run_path(os.path.join(root, "service", "launcher.py"))["serve"](sys.argv[1:])
