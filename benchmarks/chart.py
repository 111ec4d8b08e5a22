"""Bar charts as one SVG that reads on a light page and on a dark one."""

from collections.abc import Container, Mapping, Sequence
from html import escape
from typing import NamedTuple

# An image cannot see its page's theme, only the system's, so it brings the background that its text needs.
_STYLE = """
text { font: 13px system-ui, sans-serif; fill: #1f2328 }
.card { fill: #fff } .bar { fill: #9aa4af } .note { fill: #59636e; font-size: 11px }
.bar.ours { fill: #0969da } text.ours, .title { font-weight: 600 }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 } .card { fill: #0d1117 } .bar { fill: #656c76 } .note { fill: #9198a1 }
  .bar.ours { fill: #4493f8 }
}
"""

# A chart gets copied without the page around it, so it carries its own caveat.
_SCORE_NOTE = "tuning data; higher is better"
_COST_NOTE = "lower is better"
_CAPTION = "session-memory's ranking was tuned on these data sets. Expect it to score lower on other data."

# Sizes, in pixels. Four panels and the names fit the width of a README without being scaled down much.
_MARGIN = 16
_NAMES_WIDTH = 220
_PANEL_WIDTH = 170
_LONGEST_BAR = 110  # leaves room in the panel for the bar's figure
_CAPTION_PANELS = 3  # with fewer panels than this, the caption sets the width
_BAR_HEIGHT = 15
_FIGURE_GAP = 6
_LINE_HEIGHT = 23
_HEADING_HEIGHT = 42
# SVG places text by its baseline. These are measured from the top of a line or a panel.
_LINE_BASELINE = 12
_TITLE_BASELINE = 13
_NOTE_BASELINE = 29


class Panel(NamedTuple):
    """One measure, with a value for each server. `style` is the format of the values, such as ".2f"."""

    title: str
    style: str
    is_cost: bool
    values: Mapping[str, float]


def svg(panels: Sequence[Panel], highlighted: Container[str]) -> str:
    """Draw a row of score panels above a row of cost panels. Every bar starts at zero, and scores end at one."""
    scores = [panel for panel in panels if not panel.is_cost]
    costs = [panel for panel in panels if panel.is_cost]
    rows = [row for row in (scores, costs) if row]

    drawing = []
    top = _MARGIN
    for row in rows:
        # A baseline has scores but no costs, so each row lists its own names.
        names = list(dict.fromkeys(name for panel in row for name in panel.values))
        drawing += _row(row, names, top, highlighted)
        top += _HEADING_HEIGHT + _LINE_HEIGHT * len(names) + _MARGIN
    if scores:
        drawing.append(_text(_MARGIN, top + _LINE_BASELINE, _CAPTION, ""))
        top += _LINE_HEIGHT + _MARGIN

    panels_across = max(_CAPTION_PANELS, len(scores), len(costs))
    width = _MARGIN + _NAMES_WIDTH + _PANEL_WIDTH * panels_across
    size = f'width="{width}" height="{top}"'
    titles = ", ".join(panel.title for panel in panels)
    opening = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {width} {top}" role="img">',
        f"<title>Memory servers compared: {escape(titles)}</title>",
        f"<style>{_STYLE}</style>",
        f'<rect class="card" {size} rx="8"/>',
    ]
    return "\n".join([*opening, *drawing, "</svg>\n"])


def _row(panels: Sequence[Panel], names: Sequence[str], top: int, highlighted: Container[str]) -> list[str]:
    """The servers' names, and the panels to their right."""
    line_tops = {name: top + _HEADING_HEIGHT + _LINE_HEIGHT * line for line, name in enumerate(names)}
    parts = []
    for name, line_top in line_tops.items():
        parts.append(_text(_MARGIN, line_top + _LINE_BASELINE, name, _class_of(name, highlighted)))
    for place, panel in enumerate(panels):
        left = _MARGIN + _NAMES_WIDTH + _PANEL_WIDTH * place
        parts += _panel(panel, left, top, line_tops, highlighted)
    return parts


def _panel(panel: Panel, left: int, top: int, line_tops: Mapping[str, int], highlighted: Container[str]) -> list[str]:
    note = _COST_NOTE if panel.is_cost else _SCORE_NOTE
    parts = [
        _text(left, top + _TITLE_BASELINE, panel.title, "title"),
        _text(left, top + _NOTE_BASELINE, note, "note"),
    ]
    full = max(panel.values.values()) if panel.is_cost else 1
    for name, value in panel.values.items():
        length = max(1, round(_LONGEST_BAR * value / full))  # a zero still shows as a sliver
        kind = _class_of(name, highlighted)
        y = line_tops[name]
        parts.append(f'<rect class="bar {kind}" x="{left}" y="{y}" width="{length}" height="{_BAR_HEIGHT}" rx="2"/>')
        parts.append(_text(left + length + _FIGURE_GAP, y + _LINE_BASELINE, format(value, panel.style), kind))
    return parts


def _class_of(name: str, highlighted: Container[str]) -> str:
    return "ours" if name in highlighted else ""


def _text(x: int, y: int, words: str, kind: str) -> str:
    return f'<text class="{kind}" x="{x}" y="{y}">{escape(words)}</text>'
