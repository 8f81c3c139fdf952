import json
import subprocess
import sys

import pytest

from hmr import Settings
from hmr.models.cache import _folder_name

pytestmark = pytest.mark.real

# torch stays in child processes, as it does in the product.
COMPARE = """
import json, sys
from pathlib import Path
from hmr.models import compiler
from hmr.models.embedder import unit
from hmr.models.network import Manifest, OnnxNetwork, TorchNetwork

source = compiler.Embedding("sentence-transformers/all-MiniLM-L6-v2")
texts = ["Short.", "filler words " * 90 + "and the lighthouse keeper at the very end " * 8]
expected, agrees, found = source.model.encode(texts), source.agrees, {}
for refusals in (0, 2, 3):
    verdicts = iter([False] * refusals)
    source.agrees = lambda output: next(verdicts, True) and agrees(output)
    (folder := Path(sys.argv[1], str(refusals))).mkdir()
    manifest = Manifest("embedder", "", 256, 0, "", "")
    form = compiler.build(source, manifest, folder)
    network = (TorchNetwork if form == "torch" else OnnxNetwork)(folder, manifest)
    found[form] = float((unit(network.run(texts)) * expected).sum(axis=1).min())
print(json.dumps(found))
"""


def test_each_fallback_matches_the_original(tmp_path):
    output = subprocess.run([sys.executable, "-c", COMPARE, tmp_path], capture_output=True, check=True).stdout
    agreement = json.loads(output.splitlines()[-1])
    assert list(agreement) == ["int8", "fp32", "torch"]
    assert agreement["int8"] > 0.95
    assert min(agreement["fp32"], agreement["torch"]) > 0.9999


def test_the_real_model_finds_by_meaning_without_torch(real_api):
    real_api.save_all(["I am allergic to shellfish", "The car needs new tyres", "Standup is at nine"])
    assert real_api.found("what seafood must we avoid?")[0] == "I am allergic to shellfish"
    assert "torch" not in sys.modules


def test_the_runtime_keeps_no_telemetry(launch, home, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    daemon = launch().ready()
    daemon.save("The ferry leaves at nine")
    daemon.stop()
    assert list(home.rglob(".onnxruntime")) == []


def test_another_real_model_of_the_same_width(start):
    api = start(real=True)
    api.save("The ferry leaves at nine")
    api.close()
    api = start(real=True, st_model="all-MiniLM-L6-v2")
    assert api.health()["status"] == "ok"
    api.close()
    api = start(real=True, st_model="all-MiniLM-L12-v2")
    assert api.health()["status"] == "degraded"
    embedding = api.store._embedding
    assert not embedding.stored.recognises(embedding.live.probes[0])
    api.recall("boat", 409)
    api.post("/reindex")
    assert api.found("boat") == ["The ferry leaves at nine"]


def test_a_local_model_is_compiled_again_when_its_files_change(tmp_path):
    (tmp_path / "model.safetensors").write_text("one")
    before = _folder_name("embedder", str(tmp_path))
    (tmp_path / "model.safetensors").write_text("other")
    assert _folder_name("embedder", str(tmp_path)) != before


def test_an_unreachable_hub_gets_one_line_and_keywords_still_work(launch, tmp_path):
    empty = {"HMR_CACHE_PATH": str(tmp_path / "cache"), "HF_HOME": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "1"}
    daemon = launch(**empty).ready("degraded")
    assert "huggingface.co is in reach" in daemon.health()["warning"]
    assert Settings().st_model in daemon.log.splitlines()[-1]
    assert "Traceback" not in daemon.log
    daemon.save("The ferry leaves at nine")
    assert daemon.found("ferry") == ["The ferry leaves at nine"]
