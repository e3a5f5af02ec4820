"""Replacing a model folder, stopped at each of its file operations as a kill would stop it."""

import os
import shutil
from itertools import count

import pytest

import textward as tw
from textward.api.loading import model_name
from textward.data.leakage import SeenRows
from textward.models.folder import Manifest, read_manifest, writing_model_folder

OPERATIONS = ("rename", "replace", "unlink", "rmdir")


def write(folder, name):
    manifest = Manifest(base_model=name, classes=["a", "b"], thresholds={}, max_length=None)
    with writing_model_folder(folder, manifest, SeenRows(), overwrite=True) as draft:
        (draft / "inner").mkdir()
        for file in ("config.json", "weights", f"only-{name}", "inner/part"):
            (draft / file).write_text(name)


def versions(folder):
    files = [path for path in folder.rglob("*") if path.is_file() and ".textward" not in str(path)]
    return sorted(path.read_text() for path in files if path.suffix not in (".json", ".md") or path.stem == "config")


def test_a_kill_at_any_point_leaves_the_old_model_or_the_new(tmp_path, monkeypatch):
    folder, states, numbers = tmp_path / "model", [], count()
    write(folder, "old")

    def after_a_copy(operation):
        def operate(*given, **options):
            states.append(shutil.copytree(folder, tmp_path / str(next(numbers))))
            return operation(*given, **options)

        return operate

    with monkeypatch.context() as patch:
        for name in OPERATIONS:
            patch.setattr(os, name, after_a_copy(getattr(os, name)))
        write(folder, "new")
    found = []
    for state in states:
        if (state / "config.json").exists():  # so other libraries would load it as it is
            assert versions(state) in (["old"] * 4, ["new"] * 4)
        model_name(state)
        found.append(read_manifest(state).base_model)
        assert versions(state) == [found[-1]] * 4
        write(state, "newer")
        assert not list(state.glob(".textward*"))
    assert (len(found) > 12, found[0], found[-1], found) == (True, "old", "new", sorted(found, reverse=True))


def test_a_link_in_a_foreign_folder_moves_nothing(tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "notes").write_text("kept")
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / ".textward-draft-arriving").symlink_to(tmp_path / "mine")
    with pytest.raises(tw.InputError, match="holds no model"):
        tw.load(tmp_path / "model")
    assert (tmp_path / "mine" / "notes").read_text() == "kept"


def test_a_save_clears_dead_drafts_but_not_the_checkpoint(tmp_path):
    for name in ("a1b2c3d4", "checkpoint"):
        (tmp_path / f".textward-draft-{name}").mkdir()
    write(tmp_path, "new")
    assert [path.name for path in tmp_path.glob(".textward*")] == [".textward-draft-checkpoint"]
