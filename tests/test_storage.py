import os

import pytest

from rdtc_lib.storage import read_document, write_atomically, write_document


def test_an_older_document_is_read(tmp_path):
    write_document(tmp_path / "a.json", "rdtc-test", 1, {"name": "é"})
    assert read_document(tmp_path / "a.json", "rdtc-test", 2)["name"] == "é"


def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError("No space left on device")

    write_atomically(tmp_path / "a", b"old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        write_atomically(tmp_path / "a", b"new")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"no folder .*absent"):
        write_atomically(tmp_path / "absent" / "a", b"")
