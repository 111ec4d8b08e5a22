"""Which passages a `[Tags]` bullet is for."""

from session_memory.journal.entry import has_text, split_tags
from session_memory.journal.foreign.passages import Passage

MOST_TAGS = 50  # each is copied to every note that it is for


def apply_tags(passages: list[Passage]) -> list[Passage]:
    """Give the passages of a section their tags, and return them without the `[Tags]` bullets that were used.

    A `[Tags]` bullet is for the passages since the one before it; if it is the only one, for all. One that tags
    nothing, adds nothing or adds too much stays as text.
    """
    tag_lists = [passage for passage in passages if _is_tag_list(passage)]
    if not tag_lists:
        return passages
    if len(tag_lists) == 1:
        others = [passage for passage in passages if passage is not tag_lists[0]]
        passages = others + tag_lists

    kept: list[Passage] = []
    targets: list[Passage] = []
    for passage in passages:
        if targets and _is_tag_list(passage):
            tags = _joined_tags(targets[0].tags, passage)
            if len(targets[0].tags) < len(tags) <= MOST_TAGS:
                for target in targets:
                    target.tags = tags
                continue
        if targets and targets[0].tags:
            targets = []
        kept.append(passage)
        if has_text(passage.text):
            targets.append(passage)
    return kept


def _is_tag_list(passage: Passage) -> bool:
    return passage.category is not None and passage.category.casefold() == "tags" and len(passage.text) == 1


def _joined_tags(earlier: tuple[str, ...], tag_list: Passage) -> tuple[str, ...]:
    added = split_tags(tag_list.text[0])
    return tuple(dict.fromkeys([*earlier, *added]))
