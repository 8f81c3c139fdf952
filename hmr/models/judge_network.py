"""Runs the compiled judge, and reads its cut-offs."""

import math
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hmr.models.network import ONNX_FILE, TOKENIZER, Manifest, Sample

ADAPTER = Path(__file__).with_name("judge.safetensors")
CUTOFFS = Path(__file__).with_name("judge.toml")
PIECES, SCORES, EMBEDDINGS = "pieces.txt", "scores.npy", "embeddings.fp16"


class Cutoffs(NamedTuple):
    """How to use the judge. `judge.toml` explains each field."""

    base: str
    neighbours: int
    floor: float
    sure: float
    likely: float
    same: float


def load_cutoffs() -> Cutoffs:
    return Cutoffs(**tomllib.loads(CUTOFFS.read_text("utf-8")))


class Chances(NamedTuple):
    """How a later note stands to an earlier one. The three add up to 1."""

    replaces: float
    coexists: float
    same: float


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

    def run(self, samples: Sequence[Sample]) -> NDArray[np.float32]:
        """One pair at a time, on the calling thread, so no pair affects another."""
        return np.array([self._run_pair(self.tokens(*sample)) for sample in samples], np.float32).reshape(-1, 3)

    def compare(self, later: str, earlier: str) -> Chances:
        odds = np.exp(self.run([(later, earlier)])[0].astype(np.float64))
        return Chances(*(odds / odds.sum()).tolist())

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
