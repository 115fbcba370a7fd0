"""After a kill, a full disk or a failed job, the next run ends as a clean one would."""

import os
import shutil
import signal
import subprocess
import time

import psutil
import pytest


def wait_for(path):
    deadline = time.monotonic() + 120
    while not path.exists():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_live_run_keeps_its_lock_and_a_killed_one_leaves_no_trace(toy):
    clean = toy.results()
    (toy / "hold").touch()
    process = toy.start("--forcerun", "side")
    try:
        wait_for(toy / "holding")
        second = toy.run(check=False)
        assert second.status == 1
        assert "cannot be locked" in second.text
    finally:
        jobs = psutil.Process(process.pid).children(recursive=True)
        for pid in (process.pid, *(job.pid for job in jobs)):
            os.kill(pid, signal.SIGKILL)
        process.wait()
    assert list((toy / "results/sides").glob(".draft-*"))
    assert list((toy / ".snakemake/locks").iterdir())
    (toy / "hold").unlink()
    toy.run()
    assert toy.results() == clean


def test_a_full_disk_is_named_and_the_next_run_recovers(toy):
    clean = toy.results()
    shutil.move(toy / "results", toy / "saved")
    (toy / "results").mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", toy / "results"], capture_output=True
    ).returncode:
        pytest.skip("only root can mount a small disk")
    try:
        shutil.copytree(toy / "saved/sides", toy / "results/sides")
        with pytest.raises(OSError, match="No space"):
            (toy / "results/filler").write_bytes(bytes(2**20))
        run = toy.run(check=False)
        assert run.status == 1
        assert "the disk is full. Free some space and run again" in run.text
        (toy / "results/filler").unlink()
        assert toy.run().jobs == {"both"}
        assert toy.results() == clean
    finally:
        subprocess.run(["umount", toy / "results"], check=True)


def test_a_stage_that_refuses_its_input_says_why_without_a_traceback(toy):
    (toy / "numbers.json").write_text('{"left": -1}')
    run = toy.run(check=False)
    assert run.status == 1
    assert "elsewise: side side=left: the number is negative" in run.text
    assert "Traceback" not in run.text
    assert not (toy / "results/sides/left.txt").exists()


def test_a_bad_config_starts_no_job(toy):
    (toy / "mine.yaml").write_text("fairnes: {eta: 2}\n")
    run = toy.run("--forceall", "--configfile", "mine.yaml", check=False)
    assert run.status == 1
    assert "unknown key fairnes (did you mean fairness?)" in run.text
    assert not run.reasons
    assert "Traceback" not in run.text
