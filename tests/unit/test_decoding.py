import base64
import subprocess
import sys

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from hotwash.decoding import DAMAGE, UNICODE, NotText, decode, unicode_form

WIDE = ["utf_16_le", "utf_16_be", "utf_32_le", "utf_32_be"]
piece = (
    st.text()
    | st.text("{}[]<>|\\~^$%&*#@!§±€\0\x01\x1b\x7f\x85")
    | st.text("aZéÃ¼ßжЩ中あ한ع\u0301😀")
    | st.binary().map(lambda it: base64.b64encode(it).decode())
    | st.sampled_from(["+/v8", "# coding: cp1252\n", '<meta charset="utf-16">'])
)
any_text = st.builds(lambda pieces, times: "".join(pieces) * times, st.lists(piece, max_size=3), st.integers(1, 300))


@settings(max_examples=300, derandomize=True)
@given(any_text.filter(lambda it: "\0" not in it[:4] and not it.startswith("\ufeff")), st.sampled_from(["", "\ufeff"]))
@example("\0\0\0\0a log that was cut while open", "")
@example("é" * 6_000_000, "\ufeff")
def test_valid_utf_8_is_always_read_as_utf_8(text, mark):
    data = (mark + text).encode()
    assert (decode(data), decode(data, UNICODE), unicode_form(data)) == ((text, "utf_8"), (text, "utf_8"), "utf_8")


@settings(max_examples=300, derandomize=True)
@given(any_text.filter(lambda it: not it.startswith("\0")), st.sampled_from("\ufeff{[a \nÜ"), st.sampled_from(WIDE))
def test_utf_16_and_32_are_read_after_a_mark_or_a_latin_character(rest, first, encoding):
    assert decode((first + rest).encode(encoding)) == ((first + rest).removeprefix("\ufeff"), encoding)


@pytest.mark.parametrize("encoding", ["utf_8", *WIDE])
@pytest.mark.parametrize("text", ["{}", '{"中', "a😀", "\ufeff😀", "\ufeff"])
def test_the_first_four_bytes_show_the_form_of_unicode(text, encoding):
    assert unicode_form(text.encode(encoding)) == encoding


@pytest.mark.parametrize(
    "text",
    ["é", "réussi", "5 €", "créé à côté", "Hääyö päättyi", "\x1b[32mréussi\x1b[0m", "„Gruß“", "«\xa0été\xa0»", "±2 µm"],
)
def test_windows_1252_is_read_unless_only_unicode_is_allowed(text):
    assert decode(text.encode("cp1252")) == (text, "cp1252")
    with pytest.raises(NotText, match="line 1 is not UTF-8"):
        decode(text.encode("cp1252"), UNICODE)


@settings(max_examples=200, derandomize=True)
@given(st.lists(st.text("#@a1 ,\n", min_size=1), min_size=2, max_size=4), st.sampled_from("éüß€’"))
def test_windows_1252_is_read_whatever_stands_around_its_letters(pieces, letter):
    assert decode(letter.join(pieces).encode("cp1252")) == (letter.join(pieces), "cp1252")


@pytest.mark.parametrize(
    ("data", "names"),
    [
        ("Zürich\r\n".encode() + b"\xe9\xe9 \xff", "line 2 is not UTF-8"),
        (b"\xef\xbb\xbfa\rb\r\xe9", "line 3 is not UTF-8"),
        ("a\nb".encode("utf-16")[:-1], "line 2 is not UTF-16-LE"),
        ("中文".encode("utf-16")[:-1], "line 1 is not UTF-16-LE"),
        ("a\nb".encode("utf-32")[:-2], "line 2 is not UTF-32-LE"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "line 1 is not UTF-8"),
        ("ok\nуспех".encode("cp1251"), "line 2 is not UTF-8"),
    ],
)
def test_what_is_not_text_is_refused_at_its_line(data, names):
    with pytest.raises(NotText, match=names):
        decode(data)


@settings(max_examples=200, derandomize=True)
@given(st.text("a ü中😀ж\n"), st.sampled_from("üéж中😀€"), st.integers(0x80, 0xFF))
def test_a_stray_byte_never_turns_utf_8_into_windows_1252(text, character, stray):
    with pytest.raises(NotText) as refusal:
        decode(f"{character}{text}".encode() + bytes([stray]))
    assert refusal.value.readable == f"{character}{text}{DAMAGE}"


def test_the_library_is_loaded_only_for_bytes(tmp_path):
    code = "import sys, hotwash.config as it; it.read_config(); sys.exit('charset_normalizer' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == 0


@pytest.mark.parametrize("encoding", ["cp850", "mac_roman"])
def test_another_western_code_page_does_not_pass_for_windows(encoding):
    with pytest.raises(NotText):
        decode("déploiement réussi".encode(encoding))
