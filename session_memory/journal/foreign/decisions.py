"""Decision logs, where a dated line states each decision and its reasons follow under labels or headings."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import date

from session_memory.journal.foreign.blocks import BELOW_ALL, Block
from session_memory.journal.foreign.dates import find_date
from session_memory.journal.foreign.passages import Excerpt, cut_at_times, is_categorised, opening_stamp
from session_memory.journal.foreign.stamps import Stamp

# The parts that only a decision has
_REASONS = (
    r"rationale|why|reasons?|reasoning|justification|implications?|(?:positive |negative )?consequences|trade-?offs?"
    r"|alternatives(?: considered)?|considered (?:options|alternatives)|options considered|implementation details"
    r"|decision (?:outcome|drivers)|begründung|konsequenzen|conséquences|consecuencias"
)
# Those that other notes have too
_OTHER_PARTS = (
    r"decision|context(?: and problem statement)?|(?:decision )?background|problem|options|outcome|impact|risks"
    r"|implementation|details|status|date|deciders|owner|entscheidung|décision|decisión|kontext|contexte|contexto"
)
# "Rationale" in "## 2. Rationale", "* Rationale: it is cheap" or "**Rationale**"
_PART = re.compile(
    rf"[\W\d_]{{0,12}}+(?P<name>(?P<reason>{_REASONS})|{_OTHER_PARTS})[*_ #]*+(?:[:：][*_ ]*+|<!--.*|$)(?P<text>.?)",
    re.I,
)
# "# Decision Log" or "# Architecture decisions"
_LOG_TITLE = re.compile(r"# .{0,100}\bdecision(?:s| ?log| journal| register)\b", re.I)
# The start of "* Reviewed by: Ana"
_LABEL = re.compile(r"[-*+ _]*+[^\W\d][\w /-]{0,30}[*_]*:[*_]*(?: |$)")
# "|---|:--|"
_TABLE_RULE = re.compile(r" *+\|?(?: *+:?-++:? *+\|)+(?: *+:?-++:? *+)?")
_DATE_COLUMN = re.compile(r"(?:decision )?date(?: decided)?|decided(?: on)?|when", re.I)
_DECISION_COLUMN = re.compile(rf"decisions?(?: made| taken)?|adr|{_REASONS}", re.I)


def part_name(line: str) -> str | None:
    """Return the part of a decision, such as "context", that a heading or the label of a line names."""
    match = _PART.match(line)
    return match["name"].casefold() if match else None


def names_reasons(line: str) -> bool:
    """Tell whether a heading or the label of a line names a part that only a decision has, such as "Rationale"."""
    match = _PART.match(line)
    return match is not None and match["reason"] is not None


def table_cells(row: str) -> list[str]:
    """Return the cells of a table's row, without emphasis."""
    return [cell.strip(" *_`:") for cell in row.strip().strip("|").split("|")]


def is_table_rule(line: str) -> bool:
    """Tell whether a line is the one under the header of a table."""
    return "|" in line and _TABLE_RULE.fullmatch(line) is not None


def with_decisions(excerpt: Excerpt, blocks: Sequence[Block], around: Stamp) -> list[Block]:
    """Return the blocks of a log, with one of the kind "decision" for each decision and all that belongs to it."""
    blocks = [row for block in blocks for row in _table_rows(excerpt, block, around)]
    # Where the title says what the log is for, any part will do to tell a decision.
    is_decision_log = any(_LOG_TITLE.match(excerpt.lines[block.lines.start]) for block in blocks[:1])
    is_telling = part_name if is_decision_log else names_reasons
    if not any(is_telling(_first_line(excerpt, block)) for block in blocks):
        return blocks
    cuts = [[block] if block.kind == "heading" else cut_at_times(excerpt, block, around) for block in blocks]
    parts = [part for cut in cuts for part in cut]
    decisions = list(_decisions(excerpt, parts, around, is_telling))
    if not decisions or not excerpt.rules.allow_newer():
        return blocks

    taken = {number for decision in decisions for number in decision.lines}
    others = []
    for block, cut in zip(blocks, cuts, strict=True):
        left = [part for part in cut if part.lines.start not in taken]
        others += [block] if len(left) == len(cut) else left
    return sorted([*decisions, *others], key=lambda block: block.lines.start)


def _decisions(
    excerpt: Excerpt, blocks: Sequence[Block], around: Stamp, is_telling: Callable[[str], object]
) -> Iterator[Block]:
    end = 0
    for index, block in enumerate(blocks):
        if index < end or block.kind not in ("item", "text"):
            continue
        is_labelled = block.kind == "item" and part_name(_first_line(excerpt, block)) in ("decision", "date")
        if not is_labelled and not _states_decision(excerpt, block, around):
            continue
        # Headings after a list of dated bullets are about all of them.
        is_in_list = index > end and block.kind == "item" and _states_decision(excerpt, blocks[index - 1], around)
        stop = _end_of_decision(excerpt, blocks, index, around, takes_headings=not is_labelled and not is_in_list)
        parts = blocks[index:stop]
        if not any(is_telling(_first_line(excerpt, part)) for part in parts[1:]):
            continue
        if block.kind == "text" and all(part.kind != "heading" for part in parts):
            continue  # a timed line keeps the paragraphs after it anyway
        if is_labelled and not _has_neighbour(excerpt, blocks, index, stop):
            continue  # the only decision of a section is read with its heading
        end = stop
        day = _date_field(excerpt, parts, around) if is_labelled else None
        yield Block("decision", range(block.lines.start, parts[-1].lines.stop), day=day)


def _states_decision(excerpt: Excerpt, block: Block, around: Stamp) -> bool:
    """Tell whether a block opens with a date or a time, and goes on to say something."""
    if block.kind not in ("item", "text"):
        return False
    line = _first_line(excerpt, block)
    found = opening_stamp(line, around, excerpt.rules)
    return found is not None and bool(found.rest) and part_name(line) is None


def _end_of_decision(
    excerpt: Excerpt, blocks: Sequence[Block], first: int, around: Stamp, *, takes_headings: bool
) -> int:
    """Return the index after the last block that belongs to the decision which `blocks[first]` opens."""
    stop = first + 1
    level = None  # of the heading of the part that is open
    seen = {part_name(_first_line(excerpt, blocks[first]))}
    for index in range(first + 1, len(blocks)):
        block = blocks[index]
        line = _first_line(excerpt, block)
        name = part_name(line)
        is_below_part = level is not None and (block.kind != "heading" or block.level > level)
        if block.kind == "rule" or is_categorised(excerpt, block):
            break
        if name != "date" and opening_stamp(line, around, excerpt.rules):
            break
        if name and (level in (None, BELOW_ALL) or not is_below_part):
            if name in seen or (block.kind == "heading" and not takes_headings):
                break
            seen.add(name)
            level = _level_of_part(block, line)
        elif not is_below_part and not _goes_on(block, line, blocks[index - 1], blocks[first]):
            break
        if block.kind != "heading" and line.strip("-*+ "):  # templates leave empty headings and bullets
            stop = index + 1
    return stop


def _level_of_part(block: Block, line: str) -> int | None:
    """Return the level of a part whose text follows in further blocks, or None if the block is all of it."""
    if block.kind == "heading":
        return block.level
    match = _PART.match(line)
    is_only_label = match is not None and not match["text"] and len(block.lines) == 1
    return BELOW_ALL if is_only_label else None


def _goes_on(block: Block, line: str, previous: Block, first: Block) -> bool:
    """Tell whether a block that names no part still belongs to the decision that `first` opens."""
    if block.kind == "heading":
        return False
    if first.kind == "text" or block.kind == "code":
        return True
    return previous.lines.stop == block.lines.start and _LABEL.match(line) is not None


def _has_neighbour(excerpt: Excerpt, blocks: Sequence[Block], start: int, stop: int) -> bool:
    """Tell whether the labelled bullets of another decision stand right before or after those of this one."""
    before = [block for block in blocks[max(start - 2, 0) : start] if block.kind != "rule"]
    after = [block for block in blocks[stop : stop + 2] if block.kind != "rule"]
    own = {part_name(_first_line(excerpt, block)) for block in blocks[start:stop]} - {None}
    neighbours = [block for block in (*before[-1:], *after[:1]) if block.kind == "item"]
    return any(part_name(_first_line(excerpt, block)) in own for block in neighbours)


def _date_field(excerpt: Excerpt, parts: Sequence[Block], around: Stamp) -> date | None:
    for part in parts:
        line = _first_line(excerpt, part)
        if part_name(line) == "date":
            day, _ = find_date(line, around.known_year())
            return day
    return None


def _table_rows(excerpt: Excerpt, block: Block, around: Stamp) -> list[Block]:
    """Return a decision for each row of a table of dated decisions. Any other block is returned as it is."""
    if block.kind != "text" or len(block.lines) == 1:
        return [block]
    header, rule, *rows = block.lines
    if not is_table_rule(excerpt.structure[rule]):
        return [block]
    names = table_cells(excerpt.structure[header])
    column = next((index for index, name in enumerate(names) if _DATE_COLUMN.fullmatch(name)), None)
    if column is None or not any(map(_DECISION_COLUMN.fullmatch, names)):
        return [block]
    decisions = []
    for number in rows:
        cell = "".join(table_cells(excerpt.structure[number])[column : column + 1])
        day, _ = find_date(cell, around.known_year())
        decisions.append(Block("decision", range(number, number + 1), day=day, header=header))
    if any(decision.day for decision in decisions) and excerpt.rules.allow_newer():
        return decisions
    return [block]


def _first_line(excerpt: Excerpt, block: Block) -> str:
    return excerpt.structure[block.lines.start]
