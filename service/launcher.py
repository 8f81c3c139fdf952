"""Sets up a checkout's .venv. It runs before anything is installed, so it uses the standard library alone."""

import contextlib
import hashlib
import os
import platform
import shlex
import shutil
import subprocess
import sys
import sysconfig
import time
import tomllib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
READY = VENV / "hmr-ready"
UNFINISHED = VENV / "hmr-unfinished"
LOG = VENV / "install.log"
# `hmr.models` comes first, because it switches off the telemetry of onnxruntime.
USUAL_IMPORTS = (
    "hmr.models",
    "service.daemon",
    "service.cli",
    "service.agents.hook",
    "service.agents.tools",
    "onnxruntime",
)
# The largest of what the model compiler imports. A second core compiles them meanwhile.
COMPILER_IMPORTS = "import torch._dynamo, torch.onnx"
BEGAN = time.monotonic()
TORCH_CPU_INDEX = "https://download.pytorch.org/whl/cpu"


def serve(arguments: list[str]) -> None:
    prepare()
    # -P keeps the current folder off the import path: it may hold a `service` of its own.
    command = [str(PYTHON), "-P", "-m", "service", "serve", *arguments]
    if os.name == "nt":
        sys.exit(subprocess.call(command))
    os.execv(PYTHON, command)


def prepare(*, dev: bool = False) -> None:
    """Bring .venv up to date with pyproject.toml. Costs one small read when it already is."""
    if is_ready(dev):
        return
    try:
        with one_at_a_time():
            if not is_ready(dev):
                install(dev)
    except KeyboardInterrupt:
        sys.exit("\nSet-up was interrupted. Run the same command again to finish it.")
    except OSError as error:
        sys.exit(f"Cannot set up {VENV}: {error.strerror}. Use a folder that you can write to, with 2 GB free.")


def stamp(dev: bool) -> str:
    # A virtual environment holds absolute paths, so a moved checkout needs a new one.
    recipe = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()
    return f"{ROOT}\n{recipe}\n{'dev' if dev else 'run'}"


def is_ready(dev: bool) -> bool:
    return PYTHON.exists() and READY.exists() and READY.read_text("utf-8") in (stamp(True), stamp(dev))


@contextlib.contextmanager
def one_at_a_time() -> Iterator[None]:
    with (ROOT / ".venv.lock").open("w") as lock:
        if sys.platform != "win32":
            import fcntl

            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def install(dev: bool) -> None:
    require_platform()
    require_compiler()
    say(f"Setting up {VENV}. This happens once and takes a minute or two.")
    moved = READY.exists() and not READY.read_text("utf-8").startswith(f"{ROOT}\n")
    if UNFINISHED.exists() or moved:
        # pip takes a half-written package for a whole one. Its cache makes starting over quick.
        empty_venv()
    VENV.mkdir(exist_ok=True)
    fresh = not PYTHON.exists()
    UNFINISHED.touch()
    READY.unlink(missing_ok=True)

    step("Making the virtual environment")
    if fresh and not run(sys.executable, "-I", "-m", "venv", str(VENV)):
        sys.exit(f"Could not make a virtual environment. On Debian or Ubuntu, install python3-venv. See {LOG}")
    if not install_packages(dev):
        sys.exit(f"Installing failed. Check your network and free disk space, then run this again. See {LOG}")
    READY.write_text(stamp(dev), "utf-8")
    UNFINISHED.unlink()


def install_packages(dev: bool) -> bool:
    """pip uses one core, and compiling every module would take longer than all the rest. Most are never imported."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    needs = project["dependencies"] + project["optional-dependencies"]["dev"] * dev
    hnswlib, torch = (next(need for need in needs if need.startswith(name)) for name in ("hnswlib", "torch"))
    with ThreadPoolExecutor() as beside:
        step("Installing PyTorch, which compiles the models, and building hnswlib")
        built = beside.submit(lambda: pip("--no-deps", hnswlib) and pip("--no-deps", "--editable", str(ROOT)))
        install_cpu_torch(torch)
        step("Installing the other packages")
        if not (pip(*(need for need in needs if need != hnswlib)) and built.result()):
            return False
        step("Compiling what every start imports")
        # -I also ignores PYTHONDONTWRITEBYTECODE.
        beside.submit(run, str(PYTHON), "-I", "-c", COMPILER_IMPORTS)
        return run(str(PYTHON), "-I", "-c", f"import {', '.join(USUAL_IMPORTS)}")


def empty_venv() -> None:
    """Remove all but the markers, so that an interruption here is noticed too."""
    for entry in set(VENV.iterdir()) - {UNFINISHED, READY}:
        if entry.is_dir() and not entry.is_symlink():
            shutil.rmtree(entry)
        else:
            entry.unlink()


def require_platform() -> None:
    """Those for which this release of PyTorch has no wheel."""
    machine, macos = platform.machine().lower(), platform.mac_ver()[0]
    if (macos and (machine != "arm64" or int(macos.split(".")[0]) < 14)) or (os.name == "nt" and "arm" in machine):
        sys.exit(
            "HMR needs PyTorch 2.13, which is not built for Intel Macs, macOS before 14 or Windows on Arm. "
            "Nothing was installed. On Apple silicon, check that this Python is not an Intel build."
        )


def require_compiler() -> None:
    """hnswlib is published as source only."""
    if os.name == "nt":
        return  # The Visual Studio compiler is not on PATH, and pip names it when it is missing.
    compiler = shlex.split(os.environ.get("CXX") or sysconfig.get_config_var("CXX") or "c++")[0]
    remedy = "xcode-select --install" if sys.platform == "darwin" else "sudo apt install g++ python3-dev"
    if not shutil.which(compiler):
        sys.exit(f"HMR needs a C++ compiler to build hnswlib, and {compiler} was not found. Try: {remedy}")
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        sys.exit(f"HMR needs the Python headers to build hnswlib, and they were not found. Try: {remedy}")


def install_cpu_torch(need: str) -> None:
    """On Linux the default build brings several GB of CUDA libraries. Elsewhere it is CPU-only already."""
    if sys.platform != "linux":
        return
    cpu_build = f"{need}+cpu"
    if not (pip("--no-deps", cpu_build) or pip("--no-deps", "--index-url", TORCH_CPU_INDEX, cpu_build)):
        say("      The CPU build is out of reach, so the default one is next. It is several GB larger.")


def pip(*arguments: str) -> bool:
    options = "--disable-pip-version-check", "--no-input", "--no-compile"
    return run(str(PYTHON), "-I", "-m", "pip", "install", *options, *arguments)


def run(*command: str) -> bool:
    """Log everything that the command prints, and show only its progress."""
    # A build tuned to this CPU would crash when pip's cache or the checkout moves to another.
    environment = os.environ | {"HNSWLIB_NO_NATIVE": "1"}
    # Debugging symbols slow hnswlib's build.
    environment["CPPFLAGS"] = f"{os.environ.get('CPPFLAGS', '')} -g0"
    with (
        LOG.open("ab") as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=environment) as child,
    ):
        for line in child.stdout or ():
            log.write(line)
            text = line.decode(errors="replace").strip()
            if text.startswith(("Collecting", "Building wheel for", "Installing collected")):
                say("      " + text.split(" (")[0].split(":")[0])
    return child.returncode == 0


def step(text: str) -> None:
    say(f"[{time.monotonic() - BEGAN:3.0f} s] {text}")


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


if __name__ == "__main__":
    prepare(dev=True)
