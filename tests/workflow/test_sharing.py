"""Results travel through DVC, and stay up to date where they land."""

import json
import shutil


def share(project, *words, check=True):
    return project.module("elsewise", "share", *words, check=check)


def test_a_clone_pulls_one_part_or_an_old_version(toy, tmp_path):
    assert "run `git init` here" in share(toy, check=False).text
    shutil.rmtree(toy / ".dvc")  # as in a folder that `elsewise reproduce` filled
    toy.commit()
    assert "No remote holds them yet" in share(toy).text
    share(toy, "--to", "../remote")
    toy.commit()
    first = toy.results()
    assert "analytics = false" in (toy / ".dvc/config").read_text().lower()
    pushed = [path.read_bytes() for path in (tmp_path / "remote").rglob("*") if path.is_file()]
    assert b"132" in pushed
    assert (toy / "resources/fetched.txt").read_bytes() not in pushed

    (toy / "numbers.json").write_text('{"left": 11}')
    toy.run("results/sides/left.txt")
    assert "is not what the last full run made" in share(toy, check=False).text
    toy.run()
    share(toy)
    toy.commit()

    clone = toy.clone(tmp_path / "deeper/clone")
    clone.module("dvc", "pull", "results/sums")
    assert set(clone.results("*.txt")) == {"sums/both.txt"}
    assert (clone / "results/sums/both.txt").read_text() == "133"

    clone.command("git", "checkout", "--quiet", "HEAD~1")
    clone.module("dvc", "pull")
    assert clone.results() == first
    assert "Nothing to be done" in clone.run().text
    assert not (clone / "resources").exists()
    assert json.loads(first["manifest.json"])["checksums"].keys() >= {"sums/both.txt", "sides/left.txt"}
