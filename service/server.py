"""Makes `python server.py` work from this folder too."""

import os.path
import runpy

if __name__ == "__main__":
    root = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
    runpy.run_path(os.path.join(root, "server.py"), run_name="__main__")
