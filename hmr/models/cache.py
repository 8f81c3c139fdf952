"""The folder of compiled models."""

import atexit
import hashlib
import json
import logging
import os
import platform
import re
import shutil
import subprocess
import sys
import zlib
from pathlib import Path
from typing import Literal, overload

from filelock import FileLock

from hmr.errors import ModelUnavailable
from hmr.models.judge_network import ADAPTER, JudgeNetwork
from hmr.models.network import MANIFEST, READER_ADAPTER, Manifest, Network, OnnxNetwork, SpanNetwork, TorchNetwork

log = logging.getLogger(__name__)

CHECKSUM = "checksum"
ADAPTERS = {"judge": ADAPTER, "reader": READER_ADAPTER}


@overload
def load_network(kind: Literal["judge"], name: str, cache: Path) -> JudgeNetwork: ...  # type: ignore[overload-overlap]
@overload
def load_network(kind: str, name: str, cache: Path) -> Network: ...
def load_network(kind: str, name: str, cache: Path) -> Network | JudgeNetwork:
    """Load a model by hub name or folder."""
    folder, manifest = fetch(kind, name, cache)
    if kind == "judge":
        return JudgeNetwork(folder, manifest)
    if kind == "reader":
        return SpanNetwork(folder, manifest)
    return (TorchNetwork if manifest.form == "torch" else OnnxNetwork)(folder, manifest)


def fetch(kind: str, name: str, cache: Path) -> tuple[Path, Manifest]:
    """Compiles the model, unless the cache has a sound copy."""
    try:
        folder = cache / "models" / _folder_name(kind, name)
        if not _is_sound(folder):
            folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{folder}.lock"):
                if not _is_sound(folder):
                    _compile(kind, name, folder)
        return folder, Manifest(**json.loads((folder / MANIFEST).read_text("utf-8")))
    except OSError as error:
        raise ModelUnavailable(f"Cannot keep {name} in {cache}: {error.strerror}. Check HMR_CACHE_PATH.") from error


def was_compiled(kind: str, name: str, cache: Path) -> bool:
    return (cache / "models" / _folder_name(kind, name) / CHECKSUM).exists()


def _folder_name(kind: str, name: str) -> str:
    identity: list[object] = [kind, name, platform.machine()]
    if Path(name).is_dir():
        # A local model can be replaced under the same name.
        identity += [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in _files(Path(name))]
    if kind in ADAPTERS:
        identity.append(hashlib.sha256(ADAPTERS[kind].read_bytes()).hexdigest())
    digest = hashlib.sha256(repr(identity).encode()).hexdigest()[:12]
    return re.sub(r"[^\w.-]", "_", Path(name).name)[:60] + "-" + digest


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file() and path.name != CHECKSUM)


def _checksum(folder: Path) -> bytes:
    total = 0
    for path in _files(folder):
        with path.open("rb") as file:
            while chunk := file.read(1 << 20):
                total = zlib.crc32(chunk, total)
    return b"%08x" % total


def _is_sound(folder: Path) -> bool:
    return (folder / CHECKSUM).exists() and (folder / CHECKSUM).read_bytes() == _checksum(folder)


def _compile(kind: str, name: str, folder: Path) -> None:
    log.info("Fetching and compiling %s. This happens once and takes about a minute.", name)
    shutil.rmtree(folder, ignore_errors=True)
    # The child of a killed daemon may still be writing, so each attempt has a folder of its own.
    for abandoned in folder.parent.glob(f"{folder.name}.*.part"):
        shutil.rmtree(abandoned, ignore_errors=True)
    draft = folder.with_name(f"{folder.name}.{os.getpid()}.part")
    draft.mkdir()
    compiler = "hmr.models.judge_compiler" if kind == "judge" else "hmr.models.compiler"
    environment = {key: value for key, value in os.environ.items() if not key.startswith("HMR_")}
    with subprocess.Popen(
        [sys.executable, "-P", "-m", compiler, kind, name, str(draft)],
        env=environment | {"HF_HUB_DISABLE_TELEMETRY": "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as child:
        atexit.register(child.kill)
        output = child.communicate()[0]
        atexit.unregister(child.kill)
    if child.returncode != 0:
        shutil.rmtree(draft)
        report = Path(f"{folder}.log")
        report.write_bytes(output)
        reason = (output.decode(errors="replace").strip().splitlines() or ["the compiler was stopped"])[-1]
        raise ModelUnavailable(f"Cannot load the model {name}: {reason[:300]}. Details are in {report}.")
    (draft / CHECKSUM).write_bytes(_checksum(draft))
    draft.rename(folder)
    log.info("Compiled %s.", name)
