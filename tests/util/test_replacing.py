"""Atomic replacement: inherited permissions, durability and cleanup."""

import os
import stat
import struct
from pathlib import Path

import pytest

from spacy_igt.util.files import replace_atomically

pytestmark = pytest.mark.skipif(os.name != "posix", reason="tests POSIX permissions")
ACCESS_ACL, DEFAULT_ACL = "system.posix_acl_access", "system.posix_acl_default"


def create_path(path, is_directory):
    if is_directory:
        path.mkdir()
        path = path / "file"
    path.write_text("new")


def set_acl(path, attribute):
    """Grant the user 4242 full access, in Linux's binary ACL format."""
    entries = [(1, 7, -1), (2, 7, 4242), (4, 5, -1), (16, 7, -1), (32, 0, -1)]
    value = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    try:
        os.setxattr(path, attribute, value)
    except (OSError, AttributeError):
        pytest.skip("needs POSIX ACLs")


def set_other_group(path):
    groups = {4242} if os.geteuid() == 0 else set(os.getgroups()) - {os.getegid()}
    if not groups:
        pytest.skip("needs a second group")
    os.chown(path, -1, groups.pop())


def get_permissions(path):
    attributes = os.listxattr(path) if hasattr(os, "listxattr") else []
    acls = {name: os.getxattr(path, name) for name in attributes if "posix_acl" in name}
    return path.stat().st_mode, path.stat().st_gid, acls


@pytest.mark.parametrize("is_directory", [False, True])
@pytest.mark.parametrize("mechanism", ["umask", "setgid", "acl"])
def test_a_new_path_inherits_from_its_parent(tmp_path, request, mechanism, is_directory):
    previous_umask = os.umask(0o002)
    request.addfinalizer(lambda: os.umask(previous_umask))
    if mechanism == "setgid":
        set_other_group(tmp_path)
        tmp_path.chmod(0o2775)
    elif mechanism == "acl":
        set_acl(tmp_path, DEFAULT_ACL)
    create_path(tmp_path / "expected", is_directory)
    (tmp_path / "ordinary").mkdir()
    with replace_atomically(tmp_path / "actual") as new:
        # On Windows, the staging directory's permissions are what the new path inherits.
        assert get_permissions(new.parent) == get_permissions(tmp_path / "ordinary")
        create_path(new, is_directory)
    assert get_permissions(tmp_path / "actual") == get_permissions(tmp_path / "expected")


@pytest.mark.parametrize("mechanism", ["group", "acl"])
def test_a_replaced_file_keeps_its_permissions_and_is_staged_privately(tmp_path, mechanism):
    path = tmp_path / "corpus.txt"
    path.touch(0o660)
    if mechanism == "group":
        set_other_group(path)
    else:
        set_acl(path, ACCESS_ACL)
    expected = get_permissions(path)
    with replace_atomically(path) as new:
        new.write_text("new")
        assert stat.S_IMODE(new.parent.stat().st_mode) == 0o700
    assert get_permissions(path) == expected


@pytest.mark.parametrize("is_directory", [False, True])
def test_content_is_flushed_before_the_rename_and_parents_after(
    tmp_path, monkeypatch, is_directory
):
    path, calls, fsync = tmp_path / "parent" / "output", [], os.fsync

    def record_fsync(descriptor):
        calls.append((os.fstat(descriptor).st_ino, path.exists()))
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", record_fsync)
    with replace_atomically(path) as new:
        create_path(new, is_directory)
    content = [path / "file", path] if is_directory else [path]
    expected = [(entry.stat().st_ino, False) for entry in content]
    expected += [(parent.stat().st_ino, True) for parent in (path.parent, tmp_path)]
    assert calls == expected


def test_a_failed_rename_restores_the_directory(tmp_path, monkeypatch):
    def raise_os_error(*arguments):
        raise OSError("rename failed")

    path = tmp_path / "model"
    path.mkdir()
    (path / "file").write_text("old")
    monkeypatch.setattr(Path, "replace", raise_os_error)
    with pytest.raises(OSError, match="rename failed"), replace_atomically(path) as new:
        create_path(new, is_directory=True)
    assert (path / "file").read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]
