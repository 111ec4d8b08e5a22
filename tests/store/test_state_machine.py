"""Whatever happens to the files and the index, the memory agrees with a plain list."""

import shutil
import tempfile
from datetime import date, timedelta
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from session_memory import Memory
from session_memory.system.settings import cache_folder
from tests.support import contents, rescan, words

COLOURS = ("amber", "birch", "coral")
colours, ages = st.sampled_from(COLOURS), st.integers(1, 6)


class Journal(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp())
        (self.root / ".memory-config.json").write_text('{"retentionDays": 3, "maxEventsPerFile": 2}', encoding="utf-8")
        self.memory, self.expected, self.count = self.open(), [], 0

    def open(self):
        return Memory(self.root, project="*", background=False)

    def teardown(self):
        self.memory.close()
        shutil.rmtree(self.root)

    def new_text(self, colour):
        self.count += 1
        self.expected.append(f"{colour} item {self.count:03}")
        return self.expected[-1]

    def take(self, data):
        text = self.expected.pop(data.draw(st.integers(0, len(self.expected) - 1)))
        (hit,) = self.memory.query(text, mode="exact")
        return hit.event

    @rule(colour=colours, age=ages)
    def record(self, colour, age):
        self.memory.record("Action", self.new_text(colour), timestamp=f"{age}d")

    @rule(colour=colours, age=ages, ending=st.sampled_from(["", "\n"]))
    def type_an_entry(self, colour, age, ending):
        day = date.today() - timedelta(days=age)
        (self.root / "memories").mkdir(exist_ok=True)
        with (self.root / f"memories/{day}.md").open("a", encoding="utf-8") as file:
            file.write(f"\n\n## {day} 10:00:00\n- [Decision] {self.new_text(colour)}{ending}")
        rescan(self.memory)

    @precondition(lambda self: self.expected)
    @rule(data=st.data(), colour=colours)
    def edit_by_hand(self, data, colour):
        event = self.take(data)
        path = self.root / event.source.rpartition(":")[0]
        path.write_bytes(path.read_bytes().replace(event.content.encode(), self.new_text(colour).encode()))
        rescan(self.memory)

    @precondition(lambda self: self.expected)
    @rule(data=st.data(), colour=colours, how=st.sampled_from(["correct", "forget", "purge"]))
    def take_back(self, data, colour, how):
        event = self.take(data)
        if how == "correct":
            self.memory.record("Action", self.new_text(colour), supersedes=event.id)
        else:
            getattr(self.memory, how)(event.id)

    @rule()
    def prune(self):
        self.memory.prune()

    @rule()
    def index(self):
        self.memory.index()

    @rule()
    def drop_the_index(self):
        shutil.rmtree(cache_folder(self.root), ignore_errors=True)

    @rule()
    def restart(self):
        self.memory.close()
        self.memory = self.open()

    @invariant()
    def agrees(self):
        assert sorted(contents(self.memory.query(limit=100))) == sorted(self.expected)
        assert self.memory.status()["events"] == len(self.expected)
        for colour in COLOURS:
            assert sorted(words(self.memory, colour, limit=100)) == sorted(t for t in self.expected if colour in t)


TestJournal = Journal.TestCase
TestJournal.settings = settings(max_examples=40, stateful_step_count=30)
