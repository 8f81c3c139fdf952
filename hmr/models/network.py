"""Runs a compiled model."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
CORES = min(os.cpu_count() or 1, 4)

MANIFEST = "hmr.json"
ONNX_FILE = "model.onnx"
TOKENIZER = "tokenizer.json"
# Larger batches are no faster on a CPU, and the runtime keeps the memory of its largest.
BATCH_TOKENS = 512

READER = "deepset/tinyroberta-squad2"
READER_ADAPTER = Path(__file__).with_name("reader.safetensors")
SPAN_TOKENS = 30
NO_SPAN = 30.0

Sample = str | tuple[str, str]


class Manifest(NamedTuple):
    kind: str
    form: str
    max_tokens: int
    pad_id: int
    query_prefix: str
    document_prefix: str


class OnnxNetwork:
    batch_tokens = BATCH_TOKENS

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        # Imported here so that the port opens first.
        import onnxruntime
        from tokenizers import Tokenizer

        self.manifest = manifest
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        # A saved tokenizer may carry a shorter limit and fixed padding, which change the vectors.
        self._tokenizer.enable_truncation(manifest.max_tokens)
        self._tokenizer.no_padding()
        onnxruntime.disable_telemetry_events()  # For Windows, which has a second kind.
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        # Its own threads wait for each other at every layer, which on a busy machine halves the speed.
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(folder / ONNX_FILE, options, ["CPUExecutionProvider"])
        self._inputs = [given.name for given in self._session.get_inputs()]

    def run(self, samples: Sequence[Sample]) -> Floats:
        encodings = [
            self._tokenizer.encode(sample) if isinstance(sample, str) else self._tokenizer.encode(*sample)
            for sample in samples
        ]
        lengths = [len(encoding) for encoding in encodings]
        return in_batches(lambda group: self._run_batch([encodings[at] for at in group]), lengths, self.batch_tokens)

    def _run_batch(self, encodings: list[Any]) -> Any:
        ids, mask, types = np.zeros((3, len(encodings), len(encodings[-1])), np.int64)
        ids.fill(self.manifest.pad_id)
        for row, encoding in enumerate(encodings):
            used = row, slice(len(encoding))
            ids[used], mask[used], types[used] = encoding.ids, 1, encoding.type_ids
        feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": types}
        return self._session.run(None, {name: feed[name] for name in self._inputs})[0]


class SpanNetwork(OnnxNetwork):
    """Takes (question, text). Gives the best span's logit less that of abstaining, and its start and end."""

    # One pair at a time: an int8 result depends on the rest of its batch, and a few pairs should use every core.
    batch_tokens = 1

    def _run_batch(self, encodings: list[Any]) -> Any:
        return list(map(best_span, encodings, super()._run_batch(encodings)))


def best_span(encoding: Any, logits: Floats) -> tuple[float, int, int]:
    tokens = np.flatnonzero(np.array(encoding.sequence_ids) == 1)
    if not len(tokens):
        return -NO_SPAN, 0, 0
    lengths = tokens - tokens[:, None]
    totals = np.where((lengths >= 0) & (lengths < SPAN_TOKENS), logits[tokens, :1] + logits[tokens, 1], -np.inf)
    first, last = tokens[list(np.unravel_index(totals.argmax(), totals.shape))]
    return totals.max() - logits[0].sum(), encoding.offsets[first][0], encoding.offsets[last][1]


class TorchNetwork:
    """The last resort, for a model that has no faithful ONNX form."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        import torch
        from sentence_transformers import CrossEncoder, SentenceTransformer

        self.manifest = manifest
        if manifest.kind == "embedder":
            self._call = SentenceTransformer(str(folder), device="cpu").encode
            self._options: dict[str, Any] = {"prompt": ""}
        else:
            self._call = CrossEncoder(str(folder), device="cpu").predict
            self._options = {"activation_fn": torch.nn.Identity()}

    def run(self, samples: Sequence[Sample]) -> Floats:
        outputs = self._call(list(samples), show_progress_bar=False, **self._options)
        return np.asarray(outputs, dtype=np.float32).reshape(len(samples), -1)


Network = OnnxNetwork | TorchNetwork


def in_batches(run: Callable[[list[int]], Any], lengths: list[int], room: int) -> Floats:
    """Calls `run` with groups of positions, a core to a group, and puts the rows back in order."""
    groups = list(_groups(lengths, room))
    if len(groups) == 1:
        outputs = [run(groups[0])]
    else:
        with ThreadPoolExecutor(CORES) as pool:
            outputs = list(pool.map(run, groups))
    return np.asarray(np.concatenate(outputs)[np.argsort(np.concatenate(groups))], np.float32)


def _groups(lengths: list[int], room: int) -> Iterator[list[int]]:
    """Of like length, shortest first, since padding costs as much as text."""
    group: list[int] = []
    for at in sorted(range(len(lengths)), key=lengths.__getitem__):
        if group and (len(group) + 1) * lengths[at] > room:
            yield group
            group = []
        group.append(at)
    yield group
