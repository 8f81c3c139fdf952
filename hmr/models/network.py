"""Runs a compiled model."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hmr.models.embedder import Floats, in_batches

MANIFEST = "hmr.json"
ONNX_FILE = "model.onnx"
TOKENIZER = "tokenizer.json"
# The judge's trained adapter, and the files that only a compiled judge has.
ADAPTER = Path(__file__).with_name("judge.safetensors")
PIECES, SCORES, EMBEDDINGS = "pieces.txt", "scores.npy", "embeddings.fp16"
# Larger batches are no faster on a CPU, and the runtime keeps the memory of its largest.
BATCH_TOKENS = 512

Sample = str | tuple[str, str]


class Manifest(NamedTuple):
    kind: str
    form: str
    max_tokens: int
    pad_id: int
    query_prefix: str
    document_prefix: str


class OnnxNetwork:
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
        return in_batches(lambda group: self._run_batch([encodings[at] for at in group]), lengths, BATCH_TOKENS)

    def _run_batch(self, encodings: list[Any]) -> Any:
        ids, mask, types = np.zeros((3, len(encodings), len(encodings[-1])), np.int64)
        ids.fill(self.manifest.pad_id)
        for row, encoding in enumerate(encodings):
            used = row, slice(len(encoding))
            ids[used], mask[used], types[used] = encoding.ids, 1, encoding.type_ids
        feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": types}
        return self._session.run(None, {name: feed[name] for name in self._inputs})[0]


class JudgeNetwork:
    """Takes (later note, earlier note) and gives the logits of replaces, coexists and same.

    DeBERTa's vocabulary would cost 110 MB in the tokenizers library, and its embeddings 200 MB in the runtime.
    So words are split here, and a token's embedding is read from disk when it is needed.
    """

    CLS, SEP, UNKNOWN = 1, 2, 3
    LONGEST_PIECE = 32

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        self.manifest = manifest
        self._embeddings = folder / EMBEDDINGS
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        with (folder / PIECES).open(encoding="utf-8", newline="\n") as lines:
            self._pieces = {line[:-1]: token for token, line in enumerate(lines) if token > self.UNKNOWN}
        self._scores = np.load(folder / SCORES)
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        options.intra_op_num_threads = 1
        # Both would hold on to the memory of the longest pair.
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        self._session = onnxruntime.InferenceSession(folder / ONNX_FILE, options, ["CPUExecutionProvider"])
        self._row_bytes = 2 * self._session.get_inputs()[0].shape[1]

    def run(self, samples: Sequence[Sample]) -> Floats:
        """One pair at a time, on the calling thread, so no pair affects another."""
        return np.array([self._run_pair(self.tokens(*sample)) for sample in samples], np.float32).reshape(-1, 3)

    def reads_whole(self, later: str, earlier: str) -> bool:
        """False if the verdict would miss something: the end of a long note, or characters that the model lacks."""
        tokens = self.tokens(later, earlier)
        return len(tokens) < self.manifest.max_tokens and self.UNKNOWN not in tokens

    def tokens(self, later: str, earlier: str) -> list[int]:
        first, second = self._split(later), self._split(earlier)
        while len(first) + len(second) + 3 > self.manifest.max_tokens:
            max(first, second, key=len).pop()
        return [self.CLS, *first, self.SEP, *second, self.SEP]

    def _run_pair(self, tokens: list[int]) -> Any:
        rows = bytearray()
        with self._embeddings.open("rb", buffering=0) as file:
            for token in tokens:
                file.seek(token * self._row_bytes)
                rows += file.read(self._row_bytes)
        return self._session.run(None, {"embeddings": np.frombuffer(rows, np.float16).reshape(len(tokens), -1)})[0]

    def _split(self, text: str) -> list[int]:
        text = self._tokenizer.normalizer.normalize_str(text[: self.manifest.max_tokens * self.LONGEST_PIECE])
        words = self._tokenizer.pre_tokenizer.pre_tokenize_str(text)[: self.manifest.max_tokens]
        return [token for word, _ in words for token in self._split_word(word)[: self.manifest.max_tokens]]

    def _split_word(self, word: str) -> list[int]:
        """The likeliest pieces, by the Viterbi search of a unigram tokenizer."""
        # For each prefix of the word: its best score, where its last piece starts, and that piece.
        best = [(0.0, 0, 0)] + [(-math.inf, 0, 0)] * len(word)
        for end in range(1, len(word) + 1):
            for start in range(max(0, end - self.LONGEST_PIECE), end):
                token = self._pieces.get(word[start:end], self.UNKNOWN if start == end - 1 else 0)
                if token and (score := best[start][0] + self._scores[token]) > best[end][0]:
                    best[end] = score, start, token
        tokens: list[int] = []
        end = len(word)
        while end:
            _, end, token = best[end]
            if token != self.UNKNOWN or tokens[-1:] != [token]:
                tokens.append(token)
        return tokens[::-1]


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


Network = OnnxNetwork | JudgeNetwork | TorchNetwork
