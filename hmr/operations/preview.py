"""Shows what the hooks would tell an agent, with the memory behind each line."""

from hmr.inputs import FindPreview
from hmr.operations.browse import glimpse
from hmr.operations.hooks import Hooks
from hmr.records import Preview, PreviewLine
from hmr.search.briefing import SECTIONS
from hmr.store import memories
from hmr.text.dictation import dictated
from hmr.text.masking import Masker
from hmr.text.private import public
from hmr.transaction import Reader

_HEADINGS = {f"{title}:": section for section, (title, _) in SECTIONS.items()}


def preview(reader: Reader, hooks: Hooks, request: FindPreview) -> Preview:
    prompt = request.prompt and public(request.prompt).strip()
    text, rows = hooks.rehearse(request.project, prompt)
    # The rows are in the order of their lines. Tasks and questions have none.
    behind, section, lines = iter(rows), None, []
    with reader.snapshot() as timeline:
        for line in filter(None, text.split("\n")):
            section = _HEADINGS.get(line, section)
            row = next(behind, None) if line.startswith("- ") and section not in ("task", "question") else None
            shown = glimpse(timeline, row) if row and memories.exists(timeline.db, row.key) else None
            lines.append(PreviewLine(text=line, heading=line in _HEADINGS, memory=shown))
    would_save = [Masker().mask(each) for each in dictated(prompt or "")]
    return Preview(text=text, lines=lines, would_save=would_save, warnings=request.notices())
