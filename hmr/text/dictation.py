"""Finds what a prompt tells the agent to remember. It leaves out questions, and whatever is quoted or pasted."""

import re
from collections.abc import Iterator

from hmr.text.sentences import sentences
from hmr.text.words import ENGLISH

_PATTERNS = ENGLISH["dictation"]
SAYS = {name: re.compile(_PATTERNS[name], re.I) for name in ("everywhere", "here", "passing", "pointing")}
_CUE = _PATTERNS["introduces"].replace("LATER", _PATTERNS["later"])
_INTRODUCED = re.compile(rf"(?:^|,[ ](?:and|but|also)[ ]) {_PATTERNS['opening']} {_CUE}", re.I | re.X)
# Its end is known, so what follows was typed. The colon that leads to it goes with it.
_FENCED = re.compile(r"(?::\s{0,9})?^```.*?^```[ \t]*$", re.MULTILINE | re.DOTALL)
_STANDING = re.compile(
    rf"^{_PATTERNS['opening']} {_PATTERNS['standing']} | \b{_PATTERNS['standing']} (?:\W*please)? \W*$", re.I | re.X
)
_QUOTED = re.compile(r"""“[^“”]*”|«[^«»]*»|"[^"]*"|`[^`]*`|(?<!\w)['‘].{1,500}?['’](?!\w)""")
_PASTED_LINE = re.compile(r"\s*(?:>|```|~~~|---|\"\"\"|<\w|\[Pasted)|    |\t")
_BULLET = re.compile(r"\s*(?:[-*•]|\d+[.)])\s+")
# What is typed comes first. Anything further in is taken for pasted.
TYPED_LINES, TYPED_CHARS = 8, 2000
READ_CHARS = 20_000
FEWEST_WORDS = 2


def dictated(prompt: str) -> list[str]:
    return [text for text in dict.fromkeys(_found(prompt)) if len(text.split()) >= FEWEST_WORDS]


def _found(prompt: str) -> Iterator[str]:
    typed = _FENCED.sub(".", prompt[:READ_CHARS].replace("\r\n", "\n"))
    lines = [line for line in typed.strip().split("\n") if line.strip()]
    for number, line in enumerate(lines[:TYPED_LINES]):
        # Quotes are blanked and keep their length, so that offsets hold for the line itself.
        own = _QUOTED.sub(lambda quote: "_" * len(quote[0]), line[:TYPED_CHARS])
        if _PASTED_LINE.match(line) or re.search('["“«]', own):
            return
        previous = ""
        for start, end in sentences(own):
            sentence, said = own[start:end], line[start:end]
            cue = _INTRODUCED.search(sentence)
            found = cue or _STANDING.search(sentence)
            if ": " in sentence[: found.start() if found else None] or (sentence.endswith(":") and not found):
                return
            if not found:
                previous = said * ("?" not in sentence)
                continue
            if "?" not in sentence and end < TYPED_CHARS and not SAYS["passing"].search(sentence):
                if sentence.endswith(":"):
                    yield from _listed(lines[number + 1 : number + 1 + TYPED_LINES])
                    return
                rest = said[cue.end() :].lstrip(" ,:") if cue else said
                yield _capitalised(rest) if any(map(str.isalnum, rest)) else previous
            previous = ""
        if SAYS["pointing"].search(previous):
            return


def _listed(lines: list[str]) -> Iterator[str]:
    """What follows "Remember this:" is a list, or one line."""
    for number, line in enumerate(lines):
        bullet = _BULLET.match(line)
        if (number and not bullet) or (_PASTED_LINE.match(line) and not bullet) or len(line) > TYPED_CHARS:
            return
        yield line[bullet.end() if bullet else 0 :].strip()


def _capitalised(text: str) -> str:
    """A command or a name in code keeps its case, so only the plainest openings change."""
    return text[0].upper() + text[1:] if text.split()[0] in {"the", "we", "my", "our", "i", "always", "never"} else text
