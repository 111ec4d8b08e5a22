import pytest

from session_memory import InputError
from session_memory.tools.reply.budget import limit_within, size
from tests.support import call, contents


def test_standing_events_never_crowd_out_yesterday(memory):
    rule = {"category": "Decision", "importance": 10, "timestamp": "20d"}
    memory.record_many([rule | {"content": f"Rule {number} " * 30} for number in range(300)])
    memory.record("Action", "Merged the parser", importance=2)
    reply = call(memory, "session_getContext")
    assert contents(reply["events"]) == ["Merged the parser"] and 7_000 < size(reply) <= 8_000


@pytest.mark.parametrize("budget", [100, 400, 1_500, 8_000])
@pytest.mark.parametrize("tool", ["memory_query", "memory_getRecent", "session_getContext"])
def test_replies_keep_their_budget(memory, tool, budget):
    memory.record_many([{"category": "Action", "content": f'"{number}" é\n' * 500} for number in range(30)])
    assert size(call(memory, tool, maxChars=budget)) <= budget


def test_a_long_content_is_cut_around_the_match_and_read_whole(memory):
    event = memory.record("Action", "filler " * 3_000 + "the needle is here " + "filler " * 3_000)
    (found,) = call(memory, "memory_query", query="needle", maxChars=600)["events"]
    assert found["truncated"] and "the needle is here" in found["content"]
    assert contents(call(memory, "memory_read", ids=event.id, maxChars=600)["events"]) == [event.content]


def test_a_limit_is_checked_and_by_default_follows_the_budget():
    assert (limit_within(8_000), limit_within(100), limit_within(8_000, "3")) == (50, 5, 3)
    with pytest.raises(InputError, match="limit"):
        limit_within(8_000, "many")
