from dataclasses import fields
from datetime import datetime

from session_memory.domain.event import Event, derived_id


def test_derived_ids_keep_their_released_values():
    # Stored journals link to these ids, so other values would bring forgotten entries back.
    assert derived_id("turn", "s1", 3, "Zoë") == "ae6bry44wzbq"
    assert derived_id(datetime(2026, 3, 15, 10, 30), None) == "gpnerw3vxq30"


def test_help_explains_every_field():
    unexplained = [field.name for field in fields(Event) if f" {field.name}: " not in Event.__doc__]
    assert unexplained == []
