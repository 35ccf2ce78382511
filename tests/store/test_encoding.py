import pytest

from go_loop.engine.errors import Refusal
from go_loop.store.encoding import decode, read_text

WESTERN = ["a", "café", "- “x” – y…", '{"t": "Größe"}', "# coding: latin-1\né", "\x1b[32mx"]
CODECS = ["utf-8", "utf-16-le", "utf-16-be"]
SAVED = [(text, codec, "") for text in WESTERN for codec in [*CODECS, "cp1252"]] + [
    (text, codec, "\ufeff")
    for text in [*WESTERN, "日本語のタスク", "Привет"]
    for codec in [*CODECS, "utf-32-le", "utf-32-be"]
]


def test_short_texts_read_as_they_were_saved_and_can_be_written_back():
    for text, codec, mark in [*SAVED, ("", "utf-8", ""), ("日本語", "utf-8", "")]:
        data = (mark + text).encode(codec)
        read, found = decode(data)
        assert (read, (mark + read).encode(found)) == (text, data), codec


def test_an_encoding_that_is_not_supported_is_refused(box):
    (box.project / "task").write_bytes("タスク、です。".encode("shift-jis"))
    with pytest.raises(Refusal, match="Save it as UTF-8"):
        read_text(box.project / "task")
