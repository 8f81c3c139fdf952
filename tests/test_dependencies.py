import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parent.parent
PACKAGES = ("hmr", "service")
USED_WITHOUT_AN_IMPORT = {
    "onnx",  # Needed by torch's exporter and onnxruntime's quantiser.
    "textblob",  # Only its lexicon file is read.
}


def normalised(requirement):
    return re.sub(r"[-_.]+", "-", re.match(r"[\w.-]+", requirement)[0]).lower()


def imported_modules():
    for path in (path for package in PACKAGES for path in (ROOT / package).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module


def test_the_dependencies_are_exactly_what_the_code_uses():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    outside = {name.partition(".")[0] for name in imported_modules()} - sys.stdlib_module_names - set(PACKAGES)
    providers = packages_distributions()
    used = {normalised(providers.get(name, [name])[0]) for name in outside}
    assert set(map(normalised, declared)) == used | USED_WITHOUT_AN_IMPORT
