import os
import sys

import pytest

from anetpy import files
from anetpy.errors import ConfigError
from anetpy.files import MAX_TEXT_BYTES, read_ini, read_text, write_atomically


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "saved.ini"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text", ["", "é", "Name=Zoë\n€ “q”\n", "####\n#.@#\n####\n", "a\n" * 9999 + "ü"]
)
def test_text_reads_the_same_however_it_was_saved(saved, text, encoding, ending):
    assert read_text(saved(text.replace("\n", ending).encode(encoding))) == text


@pytest.mark.parametrize("name", ["Ω", "€5", "Tanks™", "À", "→", "★"])
def test_utf_8_is_never_taken_for_windows_1252(saved, name):
    text = f"[ActiveNet]\nName={name}\nRun=tanks.py\nSessionType=666\n"
    assert read_text(saved(text)) == text


@pytest.mark.parametrize(
    ("content", "cause"),
    [(bytes(range(256)), "not text"), (b"a" * (MAX_TEXT_BYTES + 1), "16 MiB")],
    ids=["binary", "huge"],
)
def test_what_is_not_a_text_file_is_refused_by_name(saved, content, cause):
    with pytest.raises(ConfigError, match=rf"saved\.ini.*{cause}"):
        read_text(saved(content))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ConfigError, match=r"gone\.txt: cannot be read"):
        read_text(tmp_path / "gone.txt")


@pytest.mark.parametrize(
    "text",
    [
        "[a]\nkey=20\n",
        "[A]\nKEY = 20",
        "  [ a ] ; note\n\n\tkey\t=\t20;note\n",
        "# note\n[a]\n; key=1\nkey=20 # note\n",
        "[a]\nkey=20\nkey=30\n[A]\nKey=40\n",
        '[a]\nkey="20" ; note\n',
        "[a]\nkey: 20\n\x1a",
    ],
)
def test_an_ini_reads_the_same_however_it_was_typed(saved, text):
    assert read_ini(saved(text)) == {"a": {"key": "20"}}


def test_values_keep_what_only_looks_like_syntax(saved):
    path = saved('top=1\n[DEFAULT]\na=#ff0000\n  b=Game #2 at 5%\n[x]\nc="x;y"\nd=\ne=u://h?i=1')
    assert read_ini(path) == {
        "": {"top": "1"},
        "default": {"a": "#ff0000", "b": "Game #2 at 5%"},
        "x": {"c": "x;y", "d": "", "e": "u://h?i=1"},
    }


def test_verbatim_keys_keep_semicolons_and_quotes(saved):
    path = saved('[ActiveNet]\nCMDLINE="a b";c\nName=x;y\n')
    assert read_ini(path, verbatim=["Cmdline"])["activenet"] == {"cmdline": '"a b";c', "name": "x"}


@pytest.mark.parametrize("line", ["pktloss 20", "[Debug", "=20", "pktloss 20 ; a=b"])
def test_a_line_that_is_no_setting_is_pointed_out(saved, line):
    with pytest.raises(ConfigError, match=r"saved\.ini, line 3: expected"):
        read_ini(saved(f"[a]\n\n{line}\n"))


def test_other_programs_sections_may_hold_any_line(saved):
    text = "A title\n[Files]\ntanks.exe\n[Ours]\nkey=1\n"
    assert read_ini(saved(text), own=["ours"]) == {"files": {}, "ours": {"key": "1"}}
    for slip in (f"{text}key 2", text.replace("[Ours]", "[Ours")):
        with pytest.raises(ConfigError, match="expected"):
            read_ini(saved(slip), own=["ours"])


def test_a_file_that_is_held_for_a_moment_as_on_windows_is_replaced(saved, monkeypatch):
    path, refusals, replace = saved("old"), [PermissionError(13, "in use")] * 2, os.replace

    def held(*names):
        if refusals:
            raise refusals.pop()
        replace(*names)

    monkeypatch.setattr(os, "replace", held)
    monkeypatch.setattr(files, "_REPLACE_PAUSES", (0, 0))
    write_atomically(path, "new")
    assert read_text(path) == "new"


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path, monkeypatch):
    path = tmp_path / "kept"
    write_atomically(path, "old")
    write_atomically(path, "öld")

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(ConfigError, match="kept: cannot be written: No space"):
        write_atomically(path, b"new")
    assert (read_text(path), list(tmp_path.iterdir())) == ("öld", [path])


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX permissions")
def test_a_private_file_is_its_owners_alone(saved):
    path = saved("public")
    write_atomically(path, b"keys", private=True)
    assert path.stat().st_mode & 0o777 == 0o600
