import json
import subprocess
import sys

import pytest

from hmr import Settings
from hmr.errors import ModelUnavailable
from hmr.models import cache
from hmr.models.cache import load_network
from hmr.models.judge_network import load_cutoffs

CUTOFFS = load_cutoffs()
POSTGRES = "The billing service stores its invoices in Postgres."
# The stock tokenizer takes 110 MB, so it stays in a child process.
STOCK_TOKENS = """
import json, sys
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

tokenizer = Tokenizer.from_file(hf_hub_download(sys.argv[1], "tokenizer.json"))
print(json.dumps([tokenizer.encode(*pair).ids for pair in json.load(sys.stdin)]))
"""


@pytest.fixture
def judge():
    return load_network("judge", CUTOFFS.base, Settings().cache_path)


def test_no_pair_can_be_both_a_change_and_a_restatement():
    assert 0 < CUTOFFS.likely < CUTOFFS.sure < 1
    assert CUTOFFS.likely + CUTOFFS.same >= 1


def test_a_new_adapter_is_compiled_again(tmp_path, monkeypatch):
    before = cache._folder_name("judge", CUTOFFS.base)
    (adapter := tmp_path / "judge.safetensors").write_text("another")
    monkeypatch.setitem(cache.ADAPTERS, "judge", adapter)
    assert cache._folder_name("judge", CUTOFFS.base) != before


@pytest.mark.real
def test_changes_restatements_and_neighbours_are_told_apart(judge):
    assert (
        judge.compare("Migrated the billing service's invoices from Postgres to MySQL.", POSTGRES).replaces
        >= CUTOFFS.sure
    )
    assert judge.compare("Billing keeps invoices in a Postgres database.", POSTGRES).same >= CUTOFFS.same
    for later in ("The search service moved from Postgres to MySQL.", "We might move billing to MySQL next year."):
        chances = judge.compare(later, POSTGRES)
        assert chances.replaces < CUTOFFS.likely
        assert chances.same < CUTOFFS.same
    assert "torch" not in sys.modules


@pytest.mark.real
def test_it_says_when_it_cannot_read_a_whole_pair(judge):
    long = "The garden gate is broken. " * 5000
    assert judge.reads_whole("Billing uses MySQL.", POSTGRES)
    assert not judge.reads_whole(long, POSTGRES)
    assert not judge.reads_whole("Billing uses \U00013000.", POSTGRES)
    assert sum(judge.compare(long, "")) == pytest.approx(1)
    assert judge.run([]).shape == (0, 3)


@pytest.mark.real
def test_words_are_split_as_in_training(judge):
    texts = [
        "Run `uv sync --frozen` on db-01:5432/v2.13.0",
        "Zoë’s café — 15 €, 東京 🙂",
        " Two\n\nlines,\ta tab ",
        "ﬁ ２",
    ]
    pairs = [(text, POSTGRES) for text in texts]
    command = [sys.executable, "-c", STOCK_TOKENS, CUTOFFS.base]
    stock = subprocess.run(command, input=json.dumps(pairs).encode(), capture_output=True, check=True).stdout
    assert [judge.tokens(*pair) for pair in pairs] == json.loads(stock)


@pytest.mark.real
def test_an_unreachable_hub_names_the_remedy(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with pytest.raises(ModelUnavailable, match=r"huggingface\.co is in reach"):
        load_network("judge", CUTOFFS.base, tmp_path / "cache")
