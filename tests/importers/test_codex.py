import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.importers.samples import lines
from tests.support import contents, text_of

START = datetime(2026, 1, 5, 10, tzinfo=UTC)
EDITOR = "# Context from my IDE setup:\n\n## Open tabs:\n- a.py: a.py\n\n"


def uuid(seconds):
    """Version 7, which begins with the time at which it was made."""
    digits = f"{int(START.timestamp() + seconds) * 1000:012x}"
    return f"{digits[:8]}-{digits[8:]}-7000-8000-000000000000"


def event(kind, **more):
    return {"type": "event_msg", "payload": {"type": kind, **more}}


def header(seconds, **more):
    return {"type": "session_meta", "payload": {"id": uuid(seconds), "cwd": "/p/kiln", "source": "cli", **more}}


def exchange(seconds, prompt, reply="Done"):
    return [
        event("task_started", turn_id=uuid(seconds)),
        event("user_message", message=prompt),
        event("agent_message", message=reply),
        event("task_complete", turn_id=uuid(seconds)),
    ]


def rollback(count):
    return event("thread_rolled_back", num_turns=count)


def at(seconds, *rows, first_line=None):
    """Return rows as they are written at one time."""
    if first_line is not None:
        rows = [row | {"ordinal": number} for number, row in enumerate(rows, first_line)]
    return lines(*(row | {"timestamp": (START + timedelta(seconds=seconds)).isoformat()} for row in rows))


@pytest.fixture
def place(tmp_path, take):
    def place(seconds, text, part=None):
        name = uuid(seconds) + (f"_{uuid(part)}" if part else "")
        (tmp_path / "in" / f"rollout-2026-01-05T10-00-00-{name}.jsonl").write_text(text, encoding="utf-8")

    return place


@pytest.fixture
def prompts(memory):
    def prompts():
        return sorted(text.removeprefix("user: ") for text in contents(memory.query()) if text.startswith("user: "))

    return prompts


@pytest.mark.parametrize(
    ("message", "kept"),
    [
        (f"{EDITOR}## My request for Codex:\nSlow it\n", ["Slow it"]),
        (f"{EDITOR}## My request for Codex:\nselected\n\n## My request for Codex:\nSlow it", ["Slow it"]),
        ("# Files mentioned by the user:\n\n## a.py: /a.py\n\n## My request:\nSlow it", ["Slow it"]),
        (f"{EDITOR}## My request for Codex:\n", []),
        ("<environment_context>\n<cwd>/p</cwd>\n</environment_context>", []),
        ("# AGENTS.md instructions for /p\n\n<INSTRUCTIONS>\nnoise\n</INSTRUCTIONS>", []),
        (
            "<send_user_message_question_reply>"
            + json.dumps([{"question": "Clay?", "answer": "Red"}])
            + "</send_user_message_question_reply>",
            ['Asked "Clay?", I answered: Red'],
        ),
    ],
)
def test_what_codex_adds_to_a_message_is_left_out(take, prompts, message, kept):
    take("t.jsonl", at(0, header(0), *exchange(5, message)))
    assert prompts() == kept


@pytest.mark.parametrize(
    "message",
    [
        "Why does it write\n## My request for Codex:\nin my log?",
        "# Context from my IDE setup is what I keep seeing",
        "<environment_context> is a tag that I do not know",
        "# Diff comments:\nToo fast\n\n## My request for Codex:\nFix these",
    ],
)
def test_a_message_that_only_looks_like_that_is_kept_whole(take, prompts, message):
    take("t.jsonl", at(0, header(0), *exchange(5, message)))
    assert prompts() == [message]


@pytest.mark.parametrize(
    "mark",
    [{"source": {"subagent": "review"}}, {"source": {"subagent": {"thread_spawn": {}}}}, {"thread_source": "subagent"}],
)
def test_a_subagents_thread_is_left_out_even_if_it_copies_its_parents_header(take, mark):
    report = take("t.jsonl", at(9, header(9, **mark), header(0), *exchange(10, "You are a scout")))
    assert (report.added, report.skipped["a subagent's line"]) == (0, 2)


@pytest.mark.parametrize(
    ("target", "kept"), [({"type": "uncommittedChanges"}, []), ({"instructions": "Look"}, ["Look"])]
)
def test_a_reviews_task_is_the_users_only_if_they_worded_it(take, stored, target, kept):
    task = event("user_message", message="Look")
    review = [event("entered_review_mode", target=target), task, task, event("agent_message", message="Fine")]
    take("t.jsonl", at(0, header(0), *review, *exchange(9, "Thanks")))
    said = [f"user: {text}" for text in kept]
    assert contents(stored()) == [*said, "assistant: Fine", "user: Thanks", "assistant: Done"]


def test_each_turn_of_a_fork_of_a_fork_keeps_its_own_session_and_time(take, stored):
    copy = [header(900), header(600), header(0), *exchange(5, "First"), *exchange(660, "Second")]
    take("t.jsonl", at(900, *copy) + at(901, *exchange(901, "Third")))
    found = [(each.content, each.session, (each.timestamp - START).seconds) for each in stored()[::2]]
    assert found == [("user: First", uuid(0), 5), ("user: Second", uuid(600), 660), ("user: Third", uuid(900), 901)]


def test_a_fork_without_turn_ids_is_told_from_its_copy_by_time(take, stored):
    copy = at(600, header(600), header(0), event("user_message", message="First"))
    take("t.jsonl", copy + at(660, event("user_message", message="Second")))
    assert [each.session for each in stored()] == [uuid(0), uuid(600)]


@pytest.mark.parametrize("copied_header", [[header(0)], []])
def test_what_a_fork_copied_is_stored_once(take, place, copied_header):
    place(0, at(0, header(0), *exchange(5, "First")))
    place(600, at(600, header(600, forked_from_id=uuid(0)), *copied_header, *exchange(5, "First")))
    assert take().added == 2


def test_turns_that_were_taken_back_are_never_stored(take, prompts, workspace):
    picture = event("user_message", message="", images=["data:"])
    rows = [*exchange(1, "Kept"), *exchange(2, "pigeon 1", "pigeon"), *exchange(3, "pigeon 2"), rollback(1)]
    rows += [*exchange(4, "pigeon 3"), rollback(2), *exchange(5, "Also kept"), picture, rollback(1)]
    report = take("t.jsonl", at(0, header(0), *rows, rollback("all"), rollback(-1)))
    assert prompts() == ["Also kept", "Kept"] and "pigeon" not in text_of(workspace)
    assert (report.skipped["a turn that was taken back"], report.forgotten) == (6, 0)


def test_a_prompt_that_is_written_twice_counts_once_in_a_rollback(take, prompts):
    twice = [
        event("user_message", message="Gone"),
        event("item_completed", item={"type": "UserMessage", "content": "Gone"}),
    ]
    take("t.jsonl", at(0, header(0), *exchange(1, "Kept"), *exchange(2, "Gone too"), *twice, rollback(2)))
    assert prompts() == ["Kept"]


def test_a_turn_that_is_taken_back_after_its_import_is_forgotten_at_the_next(take, memory):
    before = at(0, header(0), *exchange(1, "Kept"), *exchange(2, "Gone", "word " * 30_000))
    take("t.jsonl", before)
    assert take("t.jsonl", before + at(9, rollback(1))).forgotten == 3
    assert sorted(contents(memory.query())) == ["assistant: Done", "user: Kept"]
    assert take("t.jsonl").forgotten == 0


def test_what_a_fork_takes_back_still_holds_in_its_parent(take, prompts):
    take("parent.jsonl", at(0, header(0), *exchange(5, "First")))
    fork = at(600, header(600), header(0), *exchange(5, "First")) + at(660, rollback(1), *exchange(660, "Second"))
    take("fork.jsonl", fork)
    assert prompts() == ["First", "Second"]


def test_a_thread_that_goes_on_in_a_new_file_loses_what_it_left_behind(take, place, prompts):
    def going_on(line):
        return header(0, history_base={"thread_id": uuid(0), "end_ordinal_exclusive": line})

    place(0, at(0, header(0), *exchange(1, "One"), *exchange(2, "Two"), *exchange(3, "Three"), first_line=0))
    place(50, at(50, header(50, history_base={"end_ordinal_exclusive": 1}), *exchange(51, "Fork"), first_line=1))
    take()
    assert prompts() == ["Fork", "One", "Three", "Two"]
    place(0, at(60, going_on(9), *exchange(61, "Four"), first_line=9), part=60)
    take()
    assert prompts() == ["Fork", "Four", "One", "Two"]
    place(0, at(70, going_on(5), *exchange(71, "Five"), first_line=5), part=70)
    take()
    assert prompts() == ["Five", "Fork", "One"]


def test_a_first_prompt_that_is_taken_back_and_sent_again_is_recalled(take, place, memory):
    place(0, at(0, header(0), *exchange(1, "Again", "Wrong"), first_line=0))
    take()
    place(0, at(60, header(0), *exchange(61, "Again", "Right"), first_line=0), part=60)
    take()
    assert sorted(contents(memory.query())) == ["assistant: Right", "user: Again"]
