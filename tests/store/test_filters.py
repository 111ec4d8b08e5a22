"""Filters take names as people type them, but never where that could reach too far."""

import pytest

from tests.support import contents


@pytest.mark.parametrize(("stored", "typed"), [("ops", "#ops"), ("#ops", "ops"), ("#Ops", "#ops"), ("c#", "#C#")])
def test_a_tag_may_have_its_hash(memory, stored, typed):
    memory.record("Action", "Tagged", tags=stored)
    memory.record("Action", "Other", tags="c")
    assert contents(memory.query(tags=typed)) == ["Tagged"]


def test_a_lone_hash_does_not_stand_for_no_tag(memory):
    memory.record("Action", "Untagged")
    assert memory.query(tags="#") == []


def test_a_project_may_be_in_another_case_unless_one_has_that_very_name(memory):
    memory.record("Action", "Upper", project="API")
    assert contents(memory.query(project="api")) == ["Upper"]
    memory.record("Action", "Lower", project="api")
    assert contents(memory.query(project="api")) == ["Lower"]
    assert contents(memory.query(project="Api")) == ["Lower", "Upper"]


def test_a_renamed_project_is_found_by_either_name_in_any_case(memory):
    memory.record("Action", "Moved", project="shop")
    memory.rename_project("shop", "store")
    assert contents(memory.query(project="SHOP")) == contents(memory.query(project="Store")) == ["Moved"]


def test_a_briefing_and_a_bulk_forget_take_the_name_exactly(memory, run):
    memory.record("Action", "Another repository's", project="API")
    assert memory.context(project="api").events == []
    run("forget", "--project", "api", "--yes", check=False)
    assert contents(memory.query()) == ["Another repository's"]
