"""The `warnings` of a reply."""

from collections.abc import Iterable, Sequence

from session_memory.domain.masking import masked_kinds
from session_memory.tools.reply.budget import Json, size

# A broken workspace may have a warning for every file, and the events must still get most of the budget.
_MOST_WARNINGS = 10
_LONGEST_WARNING = 400
_BUDGET_DIVISOR = 3
_MOST_KINDS = 10  # of masked secrets, since a caller's own text can hold any number of marks
MOST_IDS = 20  # named in one warning


def warnings_field(warnings: Sequence[str], budget: int | None = None) -> Json:
    """Return the field to add to a reply, which is none without warnings. They get a third of a `budget` at most."""
    if not warnings:
        return {}
    if budget is None:
        return {"warnings": list(warnings)}
    kept = [warning[:_LONGEST_WARNING] for warning in warnings[:_MOST_WARNINGS]]
    while kept and size(kept) > budget // _BUDGET_DIVISOR:
        kept.pop()
    left_out = len(warnings) - len(kept)
    if left_out:
        kept.append(f"{left_out} more warnings.")
    return {"warnings": kept}


def about_masking(texts: Iterable[str]) -> list[str]:
    """Return a warning if secrets were masked in any of these stored texts."""
    kinds = list(dict.fromkeys(kind for text in texts for kind in masked_kinds(text)))
    if not kinds:
        return []
    return [f"Secrets were masked before writing: {', '.join(kinds[:_MOST_KINDS])}."]
