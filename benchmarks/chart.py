"""Draws docs/recall.svg from the table of recall figures in docs/benchmarks.md."""

import re
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"
COLOURS = ["#b8b8b8", "#8c8c8c", "#e0a458", "#b5739d", "#2a6fdb"]
BAR, GAP, LEFT, SCALE = 15, 16, 250, 480


def read_table():
    text = (DOCS / "benchmarks.md").read_text("utf-8")
    header, _, *rows = (
        line.strip("| ").split(" | ") for line in re.search(r"\| Suite \|.*?\n\n", text, re.S)[0].split("\n")[:-2]
    )
    return header[2:], {row[0]: [float(cell.strip("*").split(" /")[0]) for cell in row[2:]] for row in rows}


def main():
    systems, suites = read_table()
    parts, y = ['<text x="12" y="24" font-weight="bold">Evidence recall @5</text>'], 42
    for suite, figures in suites.items():
        parts.append(f'<text x="12" y="{y + 12}" font-weight="bold">{suite}</text>')
        for system, figure, colour in zip(systems, figures, COLOURS, strict=True):
            parts.append(f'<text x="{LEFT - 8}" y="{y + 12}" text-anchor="end">{system}</text>')
            parts.append(f'<rect x="{LEFT}" y="{y}" width="{figure * SCALE:.0f}" height="{BAR - 2}" fill="{colour}"/>')
            parts.append(f'<text x="{LEFT + 6 + figure * SCALE:.0f}" y="{y + 11}">{figure:.3f}</text>')
            y += BAR
        y += GAP
    head = f'<svg xmlns="http://www.w3.org/2000/svg" width="690" height="{y}" font-family="sans-serif" font-size="12">'
    lines = [head, '<rect width="100%" height="100%" fill="#fff"/>', *parts, "</svg>", ""]
    (DOCS / "recall.svg").write_text("\n".join(lines), "utf-8")


if __name__ == "__main__":
    main()
