"""What the hook and a command cost as whole processes, beside a Python that does nothing."""

import json
import subprocess
import sys

from benchmarks import suites
from benchmarks.daemon import fresh_daemon, medians_ms, table
from service import installation


def main():
    data = suites.parser(__doc__).parse_args().data
    stores = list(suites.notes(data))
    with fresh_daemon() as daemon:
        daemon.save_all([item for store in stores for item in store.items][:1000])
        daemon.settle()

        def run(command, sent=""):
            subprocess.run(command, input=sent.encode(), env=daemon.environment, capture_output=True, check=True)

        def hook(text):
            run(installation.command("hook"), json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": text}))

        actions = {
            "python -c pass": lambda _: run([sys.executable, "-c", "pass"]),
            "hmr hook": hook,
            "hmr recall": lambda text: run(installation.command("recall", text)),
        }
        times = medians_ms(actions, [question.text for question in stores[0].questions[:40]])
    table(["process", "median ms"], [(name, f"{ms:.0f}") for name, ms in times.items()])


if __name__ == "__main__":
    main()
