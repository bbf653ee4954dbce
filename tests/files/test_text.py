import gzip
import os
import zipfile

import pytest

from weaklink.errors import ConfigError, InputError
from weaklink.files import text
from weaklink.files.text import check_zip, create_text, read_lines, read_note


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("name", ["a.txt", "a.txt.GZ"])
def test_lines_lose_their_ends_and_the_byte_order_mark(tmp_path, name, end):
    with create_text(tmp_path / name) as file:
        file.write(end.join(["\ufeffone", "", "two\x0cthree\u2028"]))
    assert [*read_lines(tmp_path / name)] == [(1, "one"), (2, ""), (3, "two\x0cthree\u2028")]


def test_a_note_keeps_every_character(tmp_path):
    (tmp_path / "a.txt").write_bytes("\ufeffFever\r\n".encode())
    assert read_note(tmp_path / "a.txt") == "\ufeffFever\r\n"


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_another_encoding_must_be_named(tmp_path, encoding):
    (path := tmp_path / "a.txt").write_bytes("Ménière".encode(encoding))
    with pytest.raises(InputError, match=r"a\.txt.*`encoding`") as caught:
        read_note(path, "utf-8")
    assert "ni" not in caught.value.problem
    assert read_note(path, encoding) == "Ménière"


@pytest.mark.parametrize("encoding", ["utf-9", "hex"])
def test_an_unknown_encoding_is_a_config_error(tmp_path, encoding):
    with pytest.raises(ConfigError, match="encoding"):
        read_note(tmp_path / "a.txt", encoding)


@pytest.mark.parametrize("content", [b"plain", gzip.compress(b"fever " * 99)[:-9]])
def test_damaged_gzip(tmp_path, content):
    (tmp_path / "a.gz").write_bytes(content)
    with pytest.raises(InputError, match="gzip"):
        read_note(tmp_path / "a.gz")


def test_a_five_megabyte_note_is_within_the_limits(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"pain " * 1_000_000))
    assert len(read_note(tmp_path / "a.gz")) == 5_000_000


def test_a_gzip_bomb_is_refused_by_each_limit(tmp_path):
    gigabyte = 1000
    (one_line := tmp_path / "a.gz").write_bytes(gzip.compress(b"a" * 10**6) * gigabyte)
    with pytest.raises(InputError, match="document is over the limit"):
        read_note(one_line)
    with pytest.raises(InputError, match="line is over the limit"):
        list(read_lines(one_line))
    (many := tmp_path / "b.gz").write_bytes(gzip.compress(b"a" * 10**6 + b"\n") * gigabyte)
    with pytest.raises(InputError, match="unpacks to over"):
        sum(1 for _ in read_lines(many))


def test_a_zip_bomb_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "FREE_EXPANSION", 1000)
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a", b"a" * 10**6)
    with zipfile.ZipFile(path) as archive, pytest.raises(InputError, match="unpacks to over"):
        check_zip(path, archive)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le"])
@pytest.mark.parametrize("read", [read_note, lambda *given: next(read_lines(*given))[1]])
def test_wide_text_without_a_byte_order_mark_must_be_named(tmp_path, encoding, read):
    (path := tmp_path / "a.txt").write_bytes("Has a fever".encode(encoding))
    with pytest.raises(InputError, match=r"a\.txt.*NUL.*`encoding`"):
        read(path, "utf-8")
    assert read(path, encoding) == "Has a fever"


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="named pipes")
def test_only_a_file_is_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with pytest.raises(InputError, match="Name a file"), create_text(pipe):
        pass
    assert pipe.is_fifo()


@pytest.mark.parametrize("encoding", ["cp1252", "latin-1", "mac-roman"])
@pytest.mark.parametrize("read", [read_note, lambda *given: [*read_lines(*given)]])
def test_utf8_is_never_garbled_by_a_single_byte_encoding(tmp_path, encoding, read):
    (path := tmp_path / "a.txt").write_bytes(("fever\n" * 50_000 + "Ménière").encode())
    with pytest.raises(InputError, match=r"a\.txt: this is UTF-8.*Set `encoding` to utf-8"):
        read(path, encoding)


@pytest.mark.parametrize(
    "note", ["fever", "„groß“ " + "fever " * 50_000 + "é"], ids=["ascii", "accents"]
)
def test_text_that_is_partly_valid_as_utf8_keeps_its_stated_encoding(tmp_path, note):
    (path := tmp_path / "a.txt").write_bytes(note.encode("cp1252")[1:])
    assert read_note(path, "cp1252") == note[1:]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_a_file_without_an_encoding_setting_is_not_sent_to_one(tmp_path, encoding):
    (path := tmp_path / "a.con").write_bytes("Ménière".encode(encoding))
    with pytest.raises(InputError, match="Save it as UTF-8") as caught:
        list(read_lines(path))
    assert "encoding" not in caught.value.problem
