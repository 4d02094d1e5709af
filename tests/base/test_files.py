import os

import pytest

from precise_dynamics.base.errors import InputError
from precise_dynamics.base.files import check_writable, replacing

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs symbolic links and POSIX names")


def write(path, text, failure=None):
    with replacing(path) as scratch:
        scratch.write_text(text)
        if failure:
            raise failure


@pytest.mark.parametrize(
    ("failure", "seen"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(28, "No space left"), InputError)],
)
def test_a_failed_write_leaves_the_old_file(tmp_path, failure, seen):
    path = tmp_path / "out.csv"
    write(path, "old")
    with pytest.raises(seen):
        write(path, "new", failure)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


@posix_only
def test_links_and_permissions_survive(tmp_path):
    path, link = tmp_path / "private.csv", tmp_path / "link.csv"
    path.touch(0o600)
    link.symlink_to(path)
    write(link, "new")
    assert link.is_symlink()
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)


@pytest.mark.parametrize(
    "name",
    [
        "",
        "new/",
        "missing/a",
        "locked",
        "a\0",
        *(pytest.param(name, marks=posix_only) for name in ("loop", "n" * 300)),
    ],
)
def test_unwritable_paths(tmp_path, name):
    (tmp_path / "locked").touch(0o444)
    if name == "loop":
        (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(InputError, match="cannot write"):
        check_writable(f"{tmp_path}/{name}")
    with pytest.raises(InputError, match="cannot write"):
        write(f"{tmp_path}/{name}", "text")


def test_the_ending_is_checked_and_nothing_is_made(tmp_path):
    assert check_writable(tmp_path / "a.CSV", (".csv",)) == tmp_path / "a.CSV"
    with pytest.raises(InputError, match=r"end in \.csv or \.json"):
        check_writable(tmp_path / "a.txt", (".csv", ".json"))
    assert not list(tmp_path.iterdir())
