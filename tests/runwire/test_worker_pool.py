"""An interrupted pool ends without waiting for its tasks, and without a broken worker."""

import time
from pathlib import Path

from runwire.worker_pool import WorkerPool


def sleep_after_touching(path):
    Path(path).touch()
    time.sleep(600)


def test_running_and_waiting_tasks_are_interrupted(tmp_path):
    pool = WorkerPool(1)
    futures = [pool.submit(sleep_after_touching, tmp_path / name) for name in "ab"]
    while not (tmp_path / "a").exists():
        time.sleep(0.01)
    pool.interrupt()
    assert [type(each.exception(timeout=60)) for each in futures] == [KeyboardInterrupt] * 2
    assert not (tmp_path / "b").exists()
    pool.shutdown()
