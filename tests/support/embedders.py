import re
import threading
import zlib

import numpy as np

from hmr.errors import ModelUnavailable


def word_vector(text, salt="", width=256):
    """Texts are near when they share words."""
    vector = np.zeros(width, np.float32)
    for word in re.findall(r"\w+", text.lower()) or [text]:
        vector += np.random.default_rng(zlib.crc32(f"{salt}{word}".encode())).standard_normal(width)
    return vector / np.linalg.norm(vector)


class FakeEmbedder:
    provider = "fake"
    prefixes = ("", "")
    remote = False

    def __init__(self, model="words", salt="", width=256):
        self.model, self.salt, self.width = model, salt, width
        self.may_load = threading.Event()
        self.may_load.set()
        self.before_embedding = lambda texts: None

    def load(self):
        if not self.may_load.wait(60):
            raise ModelUnavailable("The test never let the embedder load.")

    def embed(self, texts, *, hurry=False):
        self.before_embedding(texts)
        return np.array([word_vector(text, self.salt, self.width) for text in texts])
