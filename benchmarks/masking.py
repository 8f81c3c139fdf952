"""How many made-up secrets are masked, and how many innocent look-alikes are changed.

detect-secrets gets a column too, if it is installed. It counts as masking whatever it reports a part of.
"""

import argparse
import importlib.util
import random
import re
import string
import tempfile
from pathlib import Path

from benchmarks import suites
from benchmarks.daemon import share, table
from hmr.text.masking import MASK, Masker

PARTS = {"development": "secrets.jsonl", "held": "secrets_held.jsonl"}
# The files have «a24» for 24 random letters and digits, and so on, so that nothing in them looks like a real key.
ALPHABETS = {
    "a": string.ascii_letters + string.digits,
    "h": "0123456789abcdef",
    "b": string.ascii_letters + string.digits + "+/",
    "U": string.ascii_uppercase + string.digits,
    "d": string.digits,
}


def texts(name):
    """Each text, and its secrets."""
    chance = random.Random(0)
    for row in suites.read_lines(suites.OWN / name):
        text = re.sub(
            r"«(\w)(\d+)»", lambda run: "".join(chance.choices(ALPHABETS[run[1]], k=int(run[2]))), row["text"]
        )
        yield re.sub("[⟦⟧]", "", text), re.findall("⟦(.*?)⟧", text, re.DOTALL)


def by_hmr(text, secrets):
    """Whether the text was changed, and for each secret whether no six characters in a row are left of it."""
    masked, around = Masker().mask(text), text
    for secret in secrets:
        around = around.replace(secret, MASK, 1)

    def is_gone(secret):
        runs = (secret[at : at + 6] for at in range(max(1, len(secret) - 5)))
        return all(masked.count(run) <= around.count(run) for run in runs)

    return masked != text, list(map(is_gone, secrets))


def by_detect_secrets(text, secrets):
    from detect_secrets import SecretsCollection
    from detect_secrets.settings import default_settings

    with tempfile.TemporaryDirectory() as folder, default_settings() as settings:
        # Or it would send what it finds to the vendor, to see whether it works.
        settings.disable_filters("detect_secrets.filters.common.is_ignored_due_to_verification_policies")
        (file := Path(folder, "note.txt")).write_text(text + "\n", "utf-8")
        (found := SecretsCollection()).scan_file(str(file))
    values = [each.secret_value for _, each in found]
    return bool(values), [any(value in secret or secret in value for value in values) for secret in secrets]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=PARTS, default="held")
    parser.add_argument("--show", action="store_true", help="print HMR's mistakes on the development part")
    options, rows = parser.parse_args(), []
    maskers = {"HMR": by_hmr} | (
        {"detect-secrets": by_detect_secrets} if importlib.util.find_spec("detect_secrets") else {}
    )
    for name, masker in maskers.items():
        hidden, harmed = [], []
        for text, secrets in texts(PARTS["development" if options.show else options.part]):
            changed, gone = masker(text, secrets)
            hidden += gone
            harmed += [changed] * (not secrets)
            if options.show and masker is by_hmr and (not all(gone) or (changed and not secrets)):
                print("missed" if secrets else "harmed", repr(text), repr(Masker().mask(text)), sep="\n  ")
        rows.append((name, share(sum(hidden), len(hidden)), share(sum(harmed), len(harmed))))
    table(["masker", "secrets masked", "innocent texts changed"], rows)


if __name__ == "__main__":
    main()
