"""`hmr doctor`: checks each part, and names the remedy."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from hmr.connection import Connection, Json
from hmr.errors import HMRError, NotRunning
from service.cli.base import command, json_option, printed_as_json
from service.cli.output import table
from service.installation import outdated_daemon, to_type


class Check(NamedTuple):
    part: str
    ok: bool
    detail: str


@command("doctor")
@json_option
def doctor(as_json: bool) -> None:
    """Check the daemon, key, model and index, and try each host's commands. Exits 1 if any is at fault."""
    try:
        daemon = Connection(timeout=10)
        checks = list(_running(daemon.call("GET", "/status")))
        checks += [Check("version", False, remedy) for remedy in [outdated_daemon(daemon)] if remedy]
    except NotRunning:
        checks = [Check("daemon", False, f"Not running. Start it: {to_type('serve')}"), _key_on_disk()]
    except HMRError as error:
        checks = [Check("daemon", False, str(error))]
    checks += _hosts(daemon_is_up=checks[0].ok)
    if not printed_as_json({"checks": [each._asdict() for each in checks]}, as_json):
        table(["part", "state", "detail"], [(part, "ok" if ok else "FAULT", detail) for part, ok, detail in checks], "")
    sys.exit(int(not all(each.ok for each in checks)))


def _running(report: Json) -> Iterator[Check]:
    yield Check("daemon", True, f"Version {report['version']}, process {report['pid']}, {report['storage_path']}")
    key = report["encryption"]["key"]
    if key and key != "HMR_KEY" and not Path(key).exists():
        yield Check("key", False, f"{key} is gone. Put it back before the daemon stops, or the store is lost.")
    else:
        yield Check("key", True, f"In {key}. Keep a copy." if key else "None: the store is not encrypted.")
    code, warning = report.get("code"), report.get("warning", "")
    if code == "damaged":
        yield Check("store", False, warning)
        return
    loading = " is still loading." if report["status"] == "starting" else ""
    if code == "model_unavailable":
        yield Check("model", False, warning)
    else:
        yield Check("model", True, report["embedding_model"] + loading)
    if code == "index_mismatch":
        yield Check("index", False, f"Another embedder made it. Rebuild it: {to_type('reindex')}")
    else:
        yield Check("index", True, f"{report['index']['vectors']} vectors, {report['background']['to_embed']} to come.")
    if advice := report.get("advice"):
        yield Check("language", True, advice)
    for name in ("judge", "reader"):
        if model := report.get(name):
            yield Check(name, model["state"] != "unavailable", f"{model['state'].capitalize()}: {model['detail']}")
    for each in report.get("set_aside", []):
        what = f"{each['memory_id']} is set aside" if each["memory_id"] else "It is paused"
        yield Check(f"job: {each['job']}", False, f"{what}, and will be tried again. {each['problem']}")


def _key_on_disk() -> Check:
    from hmr.settings import read_settings
    from hmr.store.folder import DATABASE, checked_key

    try:
        settings = read_settings()
        if not (settings.storage_path / DATABASE).exists():
            return Check("key", True, f"There is no store in {settings.storage_path} yet. The first start makes one.")
        key = checked_key(settings.storage_path / DATABASE, settings)
    except HMRError as error:
        return Check("key", False, str(error))
    return Check(
        "key", True, f"The key in {key.origin} opens the store." if key else "None: the store is not encrypted."
    )


def _hosts(*, daemon_is_up: bool) -> Iterator[Check]:
    from service.setup.hosts import hosts
    from service.setup.probes import Probes

    probes = Probes(daemon_is_up=daemon_is_up)
    for host in (host for host in hosts() if host.installed):
        try:
            findings = list(probes.findings(host))
        except HMRError as error:
            findings = [(False, str(error))]
        yield from (Check(host.name, False, detail) for ok, detail in findings if not ok)
        if all(ok for ok, _ in findings):
            yield Check(host.name, True, " ".join(detail for _, detail in findings))
