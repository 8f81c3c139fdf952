"""Merges the judge's adapter into its base model, and compiles the result. It runs in a child process.

Usage: python -m hmr.models.judge_compiler judge NAME FOLDER
"""

import json
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch.nn import functional

from hmr.models.judge_network import ADAPTER, EMBEDDINGS, PIECES, SCORES, JudgeNetwork
from hmr.models.network import MANIFEST, ONNX_FILE, TOKENIZER, Manifest

# Of several lengths, so a shape frozen into the graph shows up. Some are near a decision, where rounding shows most.
FERRY = "The ferry to the island leaves at a quarter past nine on weekdays."
SAMPLES = [
    ("The ferry now leaves at ten.", FERRY),
    ("On Sundays the ferry leaves at ten.", FERRY),
    ("Weekday sailings to the island are at 9:15.", FERRY),
    ("Tea.", "Coffee."),
    ("We talked for a long while about the garden, the broken gate and who would water the beans. " * 4, FERRY),
]
JUDGE_TOKENS = 192
# How many of the judge's weights share one scale.
BLOCK = 128


class Judge(torch.nn.Module):  # type: ignore[misc]
    """A DeBERTa-v3 NLI classifier with a LoRA adapter, for both training and export.

    It is written out because the stock one is slow on a CPU. This one needs no padding, projects the relative
    positions once (the adapter leaves them alone), and in the last layer computes only the token that is classified.
    """

    def __init__(self, name: str) -> None:
        super().__init__()

        def fetch(file: str) -> Path:
            return Path(name, file) if Path(name).is_dir() else Path(hf_hub_download(name, file))

        config = json.loads(fetch("config.json").read_text("utf-8"))
        self.depth, self.heads = config["num_hidden_layers"], config["num_attention_heads"]
        self.epsilon = config["layer_norm_eps"]
        self.tokenizer = Tokenizer.from_file(str(fetch("tokenizer.json")))
        self.tokenizer.enable_truncation(JUDGE_TOKENS)
        stored = {key.removeprefix("deberta."): value for key, value in load_file(fetch("model.safetensors")).items()}
        self.embeddings = stored.pop("embeddings.word_embeddings.weight").half()
        self.weights = {key.removeprefix("encoder."): value.float() for key, value in stored.items()}
        order = [config["label2id"][label] for label in ("contradiction", "neutral", "entailment")]
        for key in ("classifier.weight", "classifier.bias"):
            self.weights[key] = self.weights[key][order]
        self.adapter: dict[str, Any] = {}

        # A row for each distance between two tokens. Far distances share rows, on a logarithmic scale.
        buckets, distance = config["position_buckets"], torch.arange(1 - JUDGE_TOKENS, JUDGE_TOKENS)
        near = buckets // 2
        far = (distance.abs() / near).log() / np.log((config["max_position_embeddings"] - 1) / near) * (near - 1)
        rows = torch.where(distance.abs() <= near, distance, (far.ceil() + near) * distance.sign()).long() + buckets
        positions = self.norm("LayerNorm", self.weights["rel_embeddings.weight"][rows])
        self.positions = [
            [self.project(at, role, positions).transpose(1, 2).contiguous().half() for role in ("query", "key")]
            for at in range(self.depth)
        ]

    def merge(self, adapter: dict[str, Any]) -> None:
        for name in {key.rpartition(".")[0] for key in adapter}:
            self.weights[f"{name}.weight"] += adapter[f"{name}.up"].float() @ adapter[f"{name}.down"].float()

    def embed(self, pair: tuple[str, str]) -> Any:
        return self.embeddings[self.tokenizer.encode(*pair).ids]

    def forward(self, *pairs: Any) -> Any:
        """Takes each pair's embeddings, and gives a row of logits for each."""
        hidden = self.norm("embeddings.LayerNorm", torch.cat(pairs).float())
        lengths = [len(pair) for pair in pairs]
        for at in range(self.depth):
            hidden = self.layer(at, hidden, lengths)
        return self.linear("classifier", functional.gelu(self.linear("pooler.dense", hidden)))

    def layer(self, at: int, hidden: Any, lengths: list[int]) -> Any:
        def split(tokens: Any, sizes: list[int], dim: int) -> Any:
            # A traced split would freeze the example's length into the graph.
            return tokens.split(sizes, dim) if len(sizes) > 1 else [tokens]

        keys, values = (split(self.project(at, role, hidden), lengths, 1) for role in ("key", "value"))
        if at == self.depth - 1:
            hidden, lengths = torch.cat([pair[:1] for pair in split(hidden, lengths, 0)]), [1] * len(lengths)
        queries = split(self.project(at, "query", hidden), lengths, 1)
        attended = torch.cat([self.attend(at, *pair) for pair in zip(queries, keys, values, strict=True)])
        name = f"layer.{at}.attention.output"
        hidden = self.norm(f"{name}.LayerNorm", hidden + self.linear(f"{name}.dense", attended))
        inner = functional.gelu(self.linear(f"layer.{at}.intermediate.dense", hidden))
        return self.norm(f"layer.{at}.output.LayerNorm", hidden + self.linear(f"layer.{at}.output.dense", inner))

    def attend(self, at: int, query: Any, key: Any, value: Any) -> Any:
        """Each score has three terms: content to content, content to distance, and distance to content."""
        length = key.shape[1]
        within = slice(JUDGE_TOKENS - length, JUDGE_TOKENS + length - 1)
        distance_query, distance_key = (table[:, :, within].float() for table in self.positions[at])
        distance = torch.arange(query.shape[1])[:, None] - torch.arange(length) + (length - 1)
        distance = distance.expand(self.heads, -1, -1)
        scores = query @ key.transpose(1, 2) + (query @ distance_key).gather(2, distance)
        scores = scores + (key @ distance_query).gather(2, distance.transpose(1, 2)).transpose(1, 2)
        scale = (3 * self.embeddings.shape[1] / self.heads) ** -0.5
        return ((scores * scale).softmax(-1) @ value).transpose(0, 1).flatten(1)

    def project(self, at: int, role: str, hidden: Any) -> Any:
        """Gives heads × tokens × features."""
        projected = self.linear(f"layer.{at}.attention.self.{role}_proj", hidden)
        return projected.reshape(-1, self.heads, int(self.embeddings.shape[1]) // self.heads).transpose(0, 1)

    def linear(self, name: str, given: Any) -> Any:
        result = functional.linear(given, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])
        if f"{name}.up" in self.adapter:
            return result.addmm_(given @ self.adapter[f"{name}.down"].T, self.adapter[f"{name}.up"].T)
        return result

    def norm(self, name: str, given: Any) -> Any:
        weight, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return functional.layer_norm(given, [len(weight)], weight, bias, self.epsilon)


def build(judge: Judge, folder: Path) -> Manifest:
    judge.merge(load_file(ADAPTER))
    judge.embeddings.numpy().tofile(folder / EMBEDDINGS)
    save_vocabulary(judge.tokenizer, folder)
    expected = judge(*map(judge.embed, SAMPLES)).softmax(1)
    target = folder / ONNX_FILE
    torch.onnx.export(
        judge,
        (judge.embed(SAMPLES[0]),),
        str(target),
        input_names=["embeddings"],
        dynamic_axes={"embeddings": {0: "tokens"}},
        opset_version=17,
        dynamo=False,
    )
    model = onnx.load(target)
    constants_to_initializers(model.graph)
    quantize_in_blocks(model)
    # From a file of their own, the runtime loads the weights without a second copy.
    onnx.save(model, target, save_as_external_data=True, location="weights")
    manifest = Manifest("judge", "int8", JUDGE_TOKENS, pad_id=0, query_prefix="", document_prefix="")
    found = torch.from_numpy(JudgeNetwork(folder, manifest).run(SAMPLES)).softmax(1)
    # There is no fallback: any other form would take more memory than the whole daemon.
    if not (found - expected).abs().max() < 0.1:
        sys.exit("its compiled form disagrees with the original on this processor")
    return manifest


def save_vocabulary(tokenizer: Any, folder: Path) -> None:
    """Save the pieces and their scores, and a tokenizer without them that still normalises text and finds words."""
    description = json.loads(tokenizer.to_str())
    pieces, scores = map(list, zip(*description["model"]["vocab"], strict=True))
    scores[JudgeNetwork.UNKNOWN] = min(scores) - 10  # SentencePiece's penalty.
    (folder / PIECES).write_text("".join(f"{piece}\n" for piece in pieces), "utf-8", newline="\n")
    np.save(folder / SCORES, scores)
    del description["model"]["vocab"][JudgeNetwork.UNKNOWN + 1 :]
    (folder / TOKENIZER).write_text(json.dumps(description | {"added_tokens": []}), "utf-8")


def constants_to_initializers(graph: onnx.GraphProto) -> None:
    """Tracing records weights that are not module parameters as nodes, which cannot go in a file of their own."""
    for at in reversed(range(len(graph.node))):
        node = graph.node[at]
        if node.op_type == "Constant" and len(node.attribute[0].t.dims) > 1:
            graph.initializer.append(node.attribute[0].t)
            graph.initializer[-1].name = node.output[0]
            del graph.node[at]


def quantize_in_blocks(model: onnx.ModelProto) -> None:
    """Round the linear layers to 8 bits, with a scale for each block of weights and of activations.

    DeBERTa has a few huge activations, so `quantize_dynamic`, with one scale for them all, loses the rest.
    """
    tensors = {tensor.name: tensor for tensor in model.graph.initializer}
    for node in model.graph.node:
        if node.op_type != "Gemm":
            continue
        given, name, bias = node.input
        weight = onnx.numpy_helper.to_array(tensors[name])
        blocks = weight.reshape(len(weight), -1, BLOCK)
        scales = np.maximum(np.abs(blocks).max(axis=2, keepdims=True), 1e-12) / 127
        tensors[name].CopyFrom(onnx.numpy_helper.from_array((np.rint(blocks / scales) + 128).astype(np.uint8), name))
        model.graph.initializer.append(onnx.numpy_helper.from_array(scales.ravel(), f"{name}.scales"))
        inputs = [given, name, f"{name}.scales", "", "", bias]
        # Accuracy level 4 multiplies in 8 bits too.
        shape = {"N": weight.shape[0], "K": weight.shape[1], "bits": 8, "block_size": BLOCK, "accuracy_level": 4}
        node.CopyFrom(onnx.helper.make_node("MatMulNBits", inputs, node.output, domain="com.microsoft", **shape))
    model.opset_import.append(onnx.helper.make_opsetid("com.microsoft", 1))


def main(name: str, folder: Path) -> None:
    warnings.simplefilter("ignore")
    try:
        judge = Judge(name)
    except (OSError, ValueError) as error:
        print(error, file=sys.stderr)
        remedy = "Check the folder" if Path(name).is_dir() else "Check the name, and that huggingface.co is in reach"
        sys.exit(f"it could not be fetched or read. {remedy}")
    (folder / MANIFEST).write_text(json.dumps(build(judge, folder)._asdict()), "utf-8")


if __name__ == "__main__":
    main(sys.argv[2], Path(sys.argv[3]))
