"""Compiles a model to ONNX. Runs as a child process, so that the daemon never imports torch.

Usage: python -m hmr.models.compiler KIND NAME FOLDER
"""

import json
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from safetensors.torch import load_file
from sentence_transformers import CrossEncoder, SentenceTransformer
from transformers import AutoModelForQuestionAnswering, AutoTokenizer

from hmr.models.embedder import unit
from hmr.models.network import (
    MANIFEST,
    ONNX_FILE,
    READER_ADAPTER,
    TOKENIZER,
    Floats,
    Manifest,
    OnnxNetwork,
    SpanNetwork,
    best_span,
)

# Unlike the traced example in length and number, so a shape frozen into the graph shows up.
SAMPLES = [
    "Tea.",
    "The ferry to the island leaves at a quarter past nine on weekdays.",
    "OPS-7731 was fixed in 4.12.3 by load_user_prefs",
    "Ich trinke morgens gern grünen Tee.",
    "We talked for a long while about the garden, the broken gate and who would water the beans. " * 4,
]
QUESTION = "When does the ferry leave?"


class Embedding:
    def __init__(self, name: str) -> None:
        self.model = SentenceTransformer(name, device="cpu", model_kwargs={"attn_implementation": "eager"})
        self.tokenizer = self.model.tokenizer
        self.samples: list[Any] = SAMPLES

    def output(self, features: dict[str, Any]) -> Any:
        return self.model(features)["sentence_embedding"]

    def expected(self) -> Floats:
        return unit(self.model.encode(self.samples, prompt=""))

    def agrees(self, found: Floats) -> bool:
        return bool((unit(found) * self.expected()).sum(axis=1).min() > 0.95)


class PairScoring:
    def __init__(self, name: str) -> None:
        self.model = CrossEncoder(name, device="cpu", model_kwargs={"attn_implementation": "eager"})
        self.tokenizer = self.model.tokenizer
        self.samples: list[Any] = [(QUESTION, sample) for sample in SAMPLES]

    def output(self, features: dict[str, Any]) -> Any:
        return self.model(features)["scores"]

    def agrees(self, found: Floats) -> bool:
        expected = self.model.predict(self.samples, activation_fn=torch.nn.Identity())
        return bool(np.abs(found.ravel() - expected.ravel()).max() < 0.1 * np.ptp(expected))


class Reading:
    def __init__(self, name: str) -> None:
        self.model = AutoModelForQuestionAnswering.from_pretrained(name, attn_implementation="eager").eval()
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.samples: list[Any] = [(QUESTION, sample) for sample in SAMPLES]

    def merge(self, adapter: dict[str, Any]) -> None:
        for name in {key.rpartition(".")[0] for key in adapter}:
            self.model.get_submodule(name).weight.data += (
                adapter[f"{name}.up"].float() @ adapter[f"{name}.down"].float()
            )

    def output(self, features: dict[str, Any]) -> Any:
        logits = self.model(**features)
        return torch.stack([logits.start_logits, logits.end_logits], 2)

    def agrees(self, found: Floats) -> bool:
        given = [self.tokenizer(*sample, return_tensors="pt") for sample in self.samples]
        expected = np.array([best_span(each.encodings[0], self.output(each)[0].detach().numpy()) for each in given])
        return bool(np.abs(found - expected)[:, 0].max() < 0.15 * np.ptp(expected[:, 0]))


Source = Embedding | PairScoring | Reading
SOURCES: dict[str, type[Source]] = {"embedder": Embedding, "reranker": PairScoring, "reader": Reading}


def export(source: Source, path: Path) -> None:
    example = dict(source.tokenizer(["a short one", "and a longer one"], padding=True, return_tensors="pt"))
    names = list(example)

    class Traced(torch.nn.Module):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.model = source.model

        def forward(self, *tensors: Any) -> Any:
            return source.output(dict(zip(names, tensors, strict=True)))

    torch.onnx.export(
        Traced().eval(),
        tuple(example.values()),
        str(path),
        input_names=names,
        output_names=["output"],
        dynamic_axes={name: {0: "batch", 1: "tokens"} for name in names} | {"output": {0: "batch"}},
        opset_version=17,
        dynamo=False,
    )


def build(source: Source, manifest: Manifest, folder: Path) -> str:
    """Leave the fastest faithful form of the model in `folder`, and name it."""
    exact, target = folder / "fp32.onnx", folder / ONNX_FILE

    def faithful() -> bool:
        return source.agrees(
            (SpanNetwork if isinstance(source, Reading) else OnnxNetwork)(folder, manifest).run(source.samples)
        )

    try:
        source.tokenizer.backend_tokenizer.save(str(folder / TOKENIZER))
        export(source, exact)
        # Without VNNI, full-range weights can overflow the CPU's 16-bit sums; 7-bit ones cannot.
        for reduce_range in (False, True):
            quantize_dynamic(exact, target, per_channel=True, reduce_range=reduce_range, weight_type=QuantType.QInt8)
            if faithful():
                exact.unlink()
                return "int8"
        exact.replace(target)
        if faithful():
            return "fp32"
    except OSError:
        raise
    except Exception as error:  # noqa: BLE001  The exporter and the runtime share no narrower class.
        print(f"Cannot export this model to ONNX: {error!r}", file=sys.stderr)
    if isinstance(source, Reading):
        sys.exit("its compiled form disagrees with the original on this processor")
    for leftover in folder.iterdir():
        leftover.unlink()
    source.model.save(str(folder))
    return "torch"


def main(kind: str, name: str, folder: Path) -> None:
    warnings.simplefilter("ignore")
    try:
        source = SOURCES[kind](name)
    except (OSError, ValueError) as error:
        print(error, file=sys.stderr)
        remedy = "Check the folder" if Path(name).is_dir() else "Check the name, and that huggingface.co is in reach"
        sys.exit(f"it could not be fetched or read. {remedy}")
    if isinstance(source, Reading):
        source.merge(load_file(READER_ADAPTER))
    prompts = getattr(source.model, "prompts", {})
    manifest = Manifest(
        kind=kind,
        form="",
        max_tokens=min(getattr(source.model, "max_seq_length", None) or 512, 512),
        pad_id=getattr(source.tokenizer, "pad_token_id", None) or 0,
        query_prefix=prompts.get("query") or "",
        document_prefix=prompts.get("document") or prompts.get("passage") or "",
    )
    manifest = manifest._replace(form=build(source, manifest, folder))
    (folder / MANIFEST).write_text(json.dumps(manifest._asdict()), "utf-8")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
