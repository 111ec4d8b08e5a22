"""What is erased from the files leaves Qdrant too, and nothing else does."""

import json
import shutil

import pytest
from qdrant_client import models

from session_memory.search.external.qdrant import Qdrant
from tests.search.external.journal import LINTER, PET, SURGERY, assert_found_by_meaning, copy_journal, record
from tests.support import eventually, rescan


def test_a_purge_deletes_every_version_and_leaves_other_workspaces_alone(qdrant, memory, opening, cache):
    stranger = opening("stranger")
    (theirs,) = record(stranger, SURGERY)
    stranger.index()
    doomed, kept = record(memory, SURGERY, LINTER)
    memory.index()
    memory.update(doomed.id, cues=["animal hospital"])
    memory.query(PET)  # `index` would delete the old version
    assert len(qdrant.points()) == 5
    memory.close()
    shutil.rmtree(cache)
    assert opening("workspace").purge(doomed.id) == []
    assert qdrant.ids() == {theirs.id, kept.id}


def test_a_purge_reaches_an_earlier_models_collection_but_no_strangers(qdrant, memory, opening, monkeypatch):
    (event,) = record(memory, SURGERY)
    memory.index()
    with qdrant.opened() as client:
        name = f"{qdrant.prefix}-notes"
        client.create_collection(name, models.VectorParams(size=2, distance=models.Distance.DOT))
        client.upsert(name, [models.PointStruct(id=7, vector=[1, 0], payload={"entry": event.id})])
    monkeypatch.setenv("SESSION_MEMORY_EMBEDDINGS", "off")
    opening("workspace").purge(event.id)
    assert [point.id for point in qdrant.points()] == [7]


def test_a_summary_that_quoted_a_purged_event_loses_its_old_vector(qdrant, memory):
    doomed, kept = record(memory, SURGERY, LINTER)
    summary = memory.save_session(f"- The dog is ill. [{doomed.id}]\n- The linter is set up. [{kept.id}]")
    memory.index()
    (old,) = [point.id for point in qdrant.points() if point.payload["entry"] == summary.id]
    memory.purge(doomed.id)
    memory.index()
    assert qdrant.ids() == {kept.id, summary.id}
    assert old not in [point.id for point in qdrant.points()]


def test_erasing_a_user_deletes_their_events_and_topics(qdrant, memory):
    ada = memory.for_user("ada")
    record(ada, SURGERY)
    ada.write_topic("pets", "- The dog is called Rex.")
    (kept,) = record(memory.for_user("bo"), SURGERY)
    memory.index()
    assert len(qdrant.ids()) >= 3
    assert memory.erase_user("ada") == []
    assert qdrant.ids() == {kept.id}


def test_pruning_set_to_delete_deletes_points_even_with_no_cache(qdrant, memory, opening, configure, cache):
    configure(retentionDays=0)
    record(memory, SURGERY, timestamp="2020-01-01")
    (kept,) = record(memory, LINTER)
    memory.index()
    memory.close()
    shutil.rmtree(cache)
    configure(retentionDays=30, prune="delete")
    assert opening("workspace").prune()
    assert qdrant.ids() == {kept.id}


def test_a_purge_that_comes_by_git_is_carried_out_unasked(qdrant, opening, monkeypatch, workspace):
    memory = opening("workspace", background=True)
    doomed, kept = record(memory, SURGERY, LINTER)
    memory.index()
    copy_journal(memory, workspace.with_name("laptop"))
    monkeypatch.delenv("SESSION_MEMORY_QDRANT")
    laptop = opening("laptop")
    laptop.purge(doomed.id)
    assert doomed.id in qdrant.ids()
    copy_journal(laptop, workspace)
    eventually(lambda: qdrant.ids() == {kept.id})


def test_a_server_that_lags_takes_back_what_it_put_back(qdrant, memory, opening, tmp_path):
    doomed, kept = record(memory, SURGERY, LINTER)
    copy_journal(memory, tmp_path / "lagging")
    lagging = opening("lagging")
    memory.purge(doomed.id)
    assert_found_by_meaning(lagging)
    copy_journal(memory, lagging.workspace)
    rescan(lagging)
    lagging.query(PET)
    assert qdrant.ids() == {kept.id}


def test_an_upload_that_a_purge_overtakes_is_undone(qdrant, memory, opening, monkeypatch):
    doomed, kept = record(memory, SURGERY, LINTER)
    put = Qdrant.put

    def purge_first(self, collection, entries):
        opening("workspace").purge(doomed.id)
        put(self, collection, entries)

    monkeypatch.setattr(Qdrant, "put", purge_first)
    memory.query(PET)
    assert qdrant.ids() == {kept.id}


def test_a_purged_entry_in_another_agents_log_is_not_sent_again(qdrant, memory, opening, write):
    write("memory/2026-03-15.md", f"- {SURGERY}\n")
    rescan(memory)
    (hit,) = memory.query(PET)
    assert qdrant.ids() == {hit.event.id}
    assert memory.purge(hit.event.id) == ["memory/2026-03-15.md"]
    other = opening("workspace")
    other.index()
    assert qdrant.ids() == set()
    assert other.status()["index"]["backlog"] == 0


@pytest.mark.parametrize("cache_is_kept", [True, False])
def test_a_purge_during_an_outage_says_so_and_is_caught_up(mock, memory, opening, cache, cache_is_kept):
    doomed, kept = record(memory, SURGERY, LINTER)
    memory.index()
    mock.before = lambda *_: 503
    assert memory.purge(doomed.id) == ["Qdrant"]
    memory.close()
    assert "Qdrant may still have vectors of erased text" in opening("workspace").warnings()[0]

    mock.before = lambda *_: None
    if not cache_is_kept:
        shutil.rmtree(cache)
    later = opening("workspace")
    later.query(PET)
    assert mock.contents.ids() == {kept.id}
    assert later.warnings() == []


def test_a_waiting_purge_outlasts_the_cache_of_a_running_server(mock, memory, cache, no_pause):
    doomed, kept = record(memory, SURGERY, LINTER)
    memory.index()
    mock.before = lambda *_: 503
    memory.purge(doomed.id)
    shutil.rmtree(cache)
    assert "may still have vectors of erased text" in " ".join(memory.warnings())
    mock.before = lambda *_: None
    memory.query(PET)
    assert mock.contents.ids() == {kept.id}
    assert memory.warnings() == []


def test_a_collection_that_was_left_without_its_indexes_holds_up_no_purge(mock, memory, opening):
    doomed, kept = record(memory, SURGERY, LINTER)
    mock.before = lambda route, _: 503 if route == "PUT index" else None
    memory.query(PET)
    mock.before = lambda *_: None
    later = opening("workspace")
    assert later.purge(doomed.id) == []
    later.index()
    assert mock.contents.ids() == {kept.id}


def test_the_command_says_that_qdrant_was_not_reached(mock, memory, run):
    first, _ = record(memory, SURGERY, LINTER, tags=["old"])
    mock.before = lambda *_: 503
    done = run("purge", first.id, "--yes")
    assert "Qdrant could not be reached, and still has the vectors." in done.stdout
    assert "HTTP status 503" in done.stderr
    assert json.loads(run("purge", "--tag", "old", "--yes", "--json").stdout)["remaining"] == ["Qdrant"]


def test_index_repeats_purges_after_qdrant_was_restored_from_a_backup(mock, memory):
    (event,) = record(memory, SURGERY)
    memory.index()
    (name,) = mock.contents.collections(mock.client)
    backup = dict(mock.requests)["PUT points"]
    memory.purge(event.id)
    mock.client.upsert(name, models.PointsList(**backup).points)
    memory.index()
    assert mock.contents.points() == []


def test_index_deletes_the_points_of_what_has_left_the_files(qdrant, memory, opening, configure, monkeypatch):
    configure(retentionDays=0)
    record(memory, SURGERY, timestamp="2020-01-01")
    memory.write_topic("pets", "- The dog is called Rex.")
    memory.index()
    before = qdrant.ids()
    memory.write_topic("pets", "- The dog is called Max.")
    configure(retentionDays=30, prune="delete")
    with monkeypatch.context() as unset:
        unset.delenv("SESSION_MEMORY_QDRANT")
        assert opening("workspace").prune()
    opening("workspace").index()
    assert len(qdrant.ids()) == 1
    assert qdrant.ids().isdisjoint(before)


def test_index_during_an_outage_does_not_call_a_finished_purge_unfinished(mock, memory):
    (event,) = record(memory, SURGERY)
    memory.index()
    memory.purge(event.id)
    mock.before = lambda *_: 503
    memory.index()
    assert memory.warnings() == []
