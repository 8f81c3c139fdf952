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
    with fresh_daemon(HMR_JUDGE="off") as daemon:
        daemon.save_all([item for store in stores for item in store.items][:1000])
        daemon.settle()

        def run(command, sent=""):
            subprocess.run(command, input=sent.encode(), env=daemon.environment, capture_output=True, check=True)

        def hook(text):
            run(installation.command("hook"), json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": text}))

        def list_tools(_):
            hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "b", "version": "1"}}
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            with subprocess.Popen(installation.command("mcp"), env=daemon.environment, **pipes) as server:
                for message in (
                    {"id": 1, "method": "initialize", "params": hello},
                    {"method": "notifications/initialized"},
                    {"id": 2, "method": "tools/list"},
                ):
                    print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
                    reply = "id" in message and server.stdout.readline()
                server.kill()
            assert "memory_recall" in reply

        actions = {
            "python -c pass": lambda _: run([sys.executable, "-c", "pass"]),
            "hmr hook": hook,
            "hmr mcp, to tools/list": list_tools,
            "hmr recall": lambda text: run(installation.command("recall", text)),
        }
        times = medians_ms(actions, [question.text for question in stores[0].questions[:40]])
    table(["process", "median ms"], [(name, f"{ms:.0f}") for name, ms in times.items()])


if __name__ == "__main__":
    main()
