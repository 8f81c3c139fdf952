"""Finds what a prompt tells the agent to remember. It leaves out questions, and whatever is quoted or pasted."""

import re
from collections.abc import Iterator

from hmr.text.sentences import sentences
from hmr.text.words import ENGLISH

_PATTERNS = ENGLISH["dictation"]
SAYS = {name: re.compile(_PATTERNS[name], re.I) for name in ("everywhere", "here", "passing", "pointing")}
_INTRODUCED = re.compile(rf"{_PATTERNS['opening']} {_PATTERNS['introduces']}", re.I | re.X)
_STANDING = re.compile(
    rf"^{_PATTERNS['opening']} {_PATTERNS['standing']} | \b{_PATTERNS['standing']} (?:\W*please)? \W*$", re.I | re.X
)
_QUOTED = re.compile(r"""“[^“”]*”|«[^«»]*»|"[^"]*"|`[^`]*`|(?<!\w)['‘].{1,500}?['’](?!\w)""")
_PASTED_LINE = re.compile(r"\s*(?:>|```|~~~|---|\"\"\"|<\w|\[Pasted)|    |\t")
_BULLET = re.compile(r"\s*(?:[-*•]|\d+[.)])\s+")
# What is typed comes first. Anything further in is taken for pasted.
TYPED_LINES, TYPED_CHARS = 8, 2000
FEWEST_WORDS = 2


def dictated(prompt: str) -> list[str]:
    return [text for text in dict.fromkeys(_found(prompt)) if len(text.split()) >= FEWEST_WORDS]


def _found(prompt: str) -> Iterator[str]:
    lines = [line for line in prompt.strip().split("\n", 4 * TYPED_LINES) if line.strip()]
    for number, line in enumerate(lines[:TYPED_LINES]):
        # Quotes are blanked and keep their length, so that offsets hold for the line itself.
        own = _QUOTED.sub(lambda quote: "_" * len(quote[0]), line[:TYPED_CHARS])
        if _PASTED_LINE.match(line) or re.search('["“«]', own):
            return
        previous = ""
        for start, end in sentences(own):
            sentence, said = own[start:end], line[start:end]
            cue, standing = _INTRODUCED.match(sentence), _STANDING.search(sentence)
            if standing and not cue and ": " in sentence[: standing.start()] and standing.start():
                return
            if not (cue or standing):
                if ": " in sentence or sentence.endswith(":"):
                    return
            elif "?" not in sentence and end < TYPED_CHARS and not SAYS["passing"].search(sentence):
                if sentence.endswith(":"):
                    yield from _listed(lines[number + 1 : number + 1 + TYPED_LINES])
                    return
                rest = said[cue.end() :].lstrip(" ,:") if cue else said
                yield _capitalised(rest) if any(map(str.isalnum, rest)) else previous
            previous = "" if cue or standing or "?" in sentence else said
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
