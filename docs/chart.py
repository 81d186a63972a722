"""Draws `chart.svg` from the table of kernels in `performance.md`, both beside this file."""

import math
from pathlib import Path

FOLDER = Path(__file__).parent
SERIES = [("first result", "#2a78d6", slice(1, 4)), ("steady", "#eb6834", slice(4, 7))]
LEFT, TOP, ROW, DOUBLING = 200, 50, 22, 90


def ratios() -> list[tuple[str, list[float]]]:
    """The better peer's time over Clift's, for each kernel and series."""
    lines = (FOLDER / "performance.md").read_text().split("## Kernels")[1].split("\n## ")[0].splitlines()
    rows = [[cell.strip(" `") for cell in line.split("|")[1:]] for line in lines if line.startswith("| `")]
    times = [[[float(cell) for cell in row[columns]] for _, _, columns in SERIES] for row in rows]
    return [(row[0], [min(peers) / own for own, *peers in series]) for row, series in zip(rows, times)]


def x_of(ratio: float) -> float:
    return round(LEFT + DOUBLING * math.log2(ratio), 1)


def main() -> None:
    rows = ratios()
    bottom = TOP + ROW * len(rows)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="680" height="{bottom + 30}" font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        '<text x="10" y="20" font-weight="bold">Times faster than the better of Intel\'s runtime and PoCL</text>',
    ]
    for ratio in [0.5, 1, 2, 4, 8, 16, 32]:
        parts.append(f'<path d="M{x_of(ratio)} {TOP - 8}V{bottom}" stroke="{"black" if ratio == 1 else "#ddd"}"/>')
        parts.append(f'<text x="{x_of(ratio)}" y="{bottom + 18}" text-anchor="middle">{ratio}</text>')
    for index, (name, colour, _) in enumerate(SERIES):
        parts.append(f'<text x="{480 + 100 * index}" y="20" fill="{colour}">&#9679; {name}</text>')
    for line, (kernel, values) in enumerate(rows):
        y = TOP + ROW * line + ROW // 2
        parts.append(f'<text x="10" y="{y + 4}">{kernel}</text>')
        parts += [f'<circle cx="{x_of(it)}" cy="{y}" r="5" fill="{style[1]}"/>' for it, style in zip(values, SERIES)]
    (FOLDER / "chart.svg").write_text("\n".join([*parts, "</svg>\n"]))


if __name__ == "__main__":
    main()
