import pytest

from go_loop.engine.errors import Refusal
from go_loop.store.encoding import decode, read_text

WESTERN = ["a", "café", "- “x” – y…", '{"t": "Größe"}', "# coding: latin-1\né", "\x1b[32mx"]
SYMBOLS = "✓→]é…éa→\na-€"
CODECS = ["utf-8", "utf-16-le", "utf-16-be"]
SAVED = [(text, codec, "") for text in WESTERN for codec in ["utf-8", "cp1252"]] + [
    (text, codec, "\ufeff")
    for text in [*WESTERN, "日本語のタスク", "Привет"]
    for codec in [*CODECS, "utf-32-le", "utf-32-be"]
]


def test_short_texts_read_as_they_were_saved_and_can_be_written_back():
    for text, codec, mark in [
        *SAVED,
        ("", "utf-8", ""),
        ("日本語", "utf-8", ""),
        (SYMBOLS, "utf-8", ""),
    ]:
        data = (mark + text).encode(codec)
        read, found = decode(data)
        assert read == text, codec
        assert (mark + read).encode(found) == data, codec


@pytest.mark.parametrize(
    ("text", "codec"),
    [("タスク、です。", "shift-jis"), ("café", "utf-16-be"), ("Привет, мир", "utf-16-le")],
)
def test_an_encoding_that_is_not_supported_is_refused(tmp_path, text, codec):
    (tmp_path / "task").write_bytes(text.encode(codec))
    with pytest.raises(Refusal, match="Save it as UTF-8"):
        read_text(tmp_path / "task")
