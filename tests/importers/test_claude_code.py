import pytest

from tests.importers.samples import lines, said
from tests.support import contents

REFUSAL = "The user doesn't want to proceed with this tool use. The tool use was rejected. "
WITH_REASON = REFUSAL + "To tell you how to proceed, the user said:\n"
NOTE = "\n\nNote: The user's next message may contain a correction or preference. Pay close attention."
REMINDER = "<system-reminder>\nnoise\n</system-reminder>"


def blocks(*texts):
    return [{"type": "text", "text": text} for text in texts]


def queued(prompt, **more):
    return {"type": "attachment", "uuid": "q", "attachment": {"type": "queued_command", "prompt": prompt, **more}}


def command(arguments):
    name = "<command-name>/plan</command-name>\n  <command-message>plan</command-message>"
    return f"{name}\n  <command-args>{arguments}</command-args>"


def result(content, is_error=True, **more):
    return said("user", [{"type": "tool_result", "is_error": is_error, "content": content}], **more)


def answered(**outcome):
    return result("noise", is_error=False, toolUseResult={"questions": [], **outcome})


@pytest.fixture
def turns(take, stored):
    def turns(*rows):
        take("chat.jsonl", lines({"type": "queue-operation", "sessionId": "s1", "content": "noise"}, *rows))
        return contents(stored())

    return turns


@pytest.mark.parametrize(
    ("row", "words"),
    [
        (queued("Wait", commandMode="prompt", origin={"kind": "human"}), "Wait"),
        (queued([*blocks("Wait", REMINDER), {"type": "image", "source": {"data": "AAAA"}}]), "Wait"),
        (said("user", command("move <b>it</b>\nnow")), "/plan move <b>it</b>\nnow"),
        ({"type": "system", "subtype": "local_command", "content": command("open")}, "/plan open"),
        (result(WITH_REASON + "Keep it\n\nAlways" + NOTE), "Keep it\n\nAlways"),
        (result(blocks(f"{WITH_REASON}Keep it\n\n{REMINDER}")), "Keep it"),
        (result("Permission for this tool use was denied. The user said:\nKeep it"), "Keep it"),
        (result("Keep it", holdsPersonsWords=True, permissionDecision={"source": "user_reject"}), "Keep it"),
        (
            answered(answers={"Clay?": "Red", "Cones?": ["4", "6"]}, annotations={"Clay?": {"notes": "cheap"}}),
            'Asked "Clay?", I answered: Red; cheap\n\nAsked "Cones?", I answered: 4; 6',
        ),
        (
            answered(answers={"Clay?": "(notes only)"}, annotations={"Clay?": {"notes": "any"}}),
            'Asked "Clay?", I answered: any',
        ),
        (answered(answers={}, response="Neither"), "Neither"),
        (said("user", blocks("[Request interrupted by user]", "Stop that")), "Stop that"),
        (said("user", blocks("<ide_opened_file>a.py</ide_opened_file>", "Fix it", REMINDER)), "Fix it"),
        (said("user", f"{REMINDER}{REMINDER}Fix it{REMINDER}{REMINDER}"), "Fix it"),
        (said("user", "<system-reminder>\nA <system-reminder> is ours.\n</system-reminder>\nFix it"), "Fix it"),
        (said("user", "<user-memory-input>Use tabs</user-memory-input>"), "Use tabs"),
        (said("user", "Reads low \ud83d"), "Reads low \ufffd"),
    ],
)
def test_the_users_words_are_kept_wherever_they_stand(turns, row, words):
    assert turns(row) == [f"user: {words}"]


@pytest.mark.parametrize(
    "text",
    [
        "Why is there a <system-reminder> in my log? We fire at cone six.",
        "<system-reminder> shows up in my log",
        "Is <ide_selection>x</ide_selection> yours?",
        f"I saw this:\n```\n{REMINDER}\n```",
        "<bash-input> is a tag that I do not know",
        "<command-name> is another",
        "[Request interrupted by user] keeps appearing",
    ],
)
@pytest.mark.parametrize("added", ["", f"\n{REMINDER}"])
def test_a_message_that_only_mentions_the_clients_marks_is_kept_whole(turns, text, added):
    assert turns(said("user", text + added)) == [f"user: {text}"]


@pytest.mark.parametrize(
    "row",
    [
        queued("noise", commandMode="task-notification"),
        queued("<task-notification>noise</task-notification>"),
        queued("noise", origin={"kind": "peer"}),
        queued("noise", isMeta=True),
        queued("noise") | {"isSidechain": True},
        {"type": "attachment", "attachment": {"type": "hook_success", "content": "noise"}},
        said("user", command(" ")),
        said("user", "noise", origin={"kind": "coordinator"}),
        said("user", '<teammate-message teammate_id="a">noise</teammate-message>'),
        said("user", "<bash-stdout>noise</bash-stdout><bash-stderr></bash-stderr>"),
        said("user", "[Request interrupted by user for tool use]"),
        result(REFUSAL + "STOP what you are doing." + NOTE),
        result(WITH_REASON + "The user wants to clarify these questions."),
        result(WITH_REASON + "a file that a tool printed", is_error=False),
        result(f"grep found: {WITH_REASON}noise"),
        result("A hook refused", permissionDecision={"source": "hook"}),
        result("noise", is_error=False, toolUseResult={"answers": {"A survey?": "noise"}}),
        answered(answers={"Clay?": "Red"}, afkTimeoutMs=60_000),
        {"type": "assistant", "message": {"model": "<synthetic>", "content": blocks("No response requested.")}},
        {"type": "user", "message": 3, "origin": [], "toolUseResult": {"questions": 1, "answers": [2]}},
    ],
)
def test_what_nobody_said_is_left_out(turns, row):
    assert turns(row) == []
