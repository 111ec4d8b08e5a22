import logging
import queue
import threading

from session_memory.system.threads import Worker

PATIENCE = 60  # seconds; only a failing test waits this long


def test_stop_ends_the_work_and_its_thread():
    threads = queue.Queue()

    def work(stopping):
        threads.put(threading.current_thread())
        stopping.wait()

    worker = Worker("waiting", work)
    thread = threads.get(timeout=PATIENCE)
    assert thread.is_alive()
    worker.stop(PATIENCE)
    assert not thread.is_alive()


def test_failure_is_logged_with_its_cause(caplog):
    def work(stopping):
        raise RuntimeError("broken")

    Worker("failing", work).stop(PATIENCE)

    (record,) = caplog.records
    assert record.levelno == logging.ERROR
    assert record.getMessage() == "The thread 'session-memory failing' failed."
    assert str(record.exc_info[1]) == "broken"


def test_stop_gives_up_on_work_that_is_stuck(caplog):
    caplog.set_level(logging.DEBUG, logger="session_memory")
    released = threading.Event()
    worker = Worker("stuck", lambda stopping: released.wait(PATIENCE))

    worker.stop(0)
    released.set()
    worker.stop(PATIENCE)

    assert caplog.messages == ["The thread 'session-memory stuck' is still busy, and ends after its current step."]


def test_work_may_stop_its_own_worker():
    workers = queue.Queue()
    told_to_stop = queue.Queue()

    def work(stopping):
        workers.get(timeout=PATIENCE).stop(PATIENCE)
        told_to_stop.put(stopping.is_set())

    worker = Worker("closing", work)
    workers.put(worker)
    assert told_to_stop.get(timeout=PATIENCE)
    worker.stop(PATIENCE)
