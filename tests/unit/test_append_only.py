"""The private Redis's append-only file, after a power cut."""

import shutil

import pytest

from hotwash import HotwashError
from tests.support.servers import RedisServer
from workers.interfaces.local.append_only import Break, find_break, mend_torn_end
from workers.interfaces.local.server_checks import check_redis
from workers.settings import Settings

NULS = bytes(4096)


def command(*parts):
    return b"*%d\r\n" % len(parts) + b"".join(b"$%d\r\n%s\r\n" % (len(part), part) for part in parts)


WRITE = command(b"SET", b"key", b"two\r\nlines\0")
SELECT = command(b"SELECT", b"0")
SNAPSHOT = b"REDIS0009\xfa\x00\xff12345678"


@pytest.mark.parametrize(
    ("sound", "rest", "is_in_the_middle"),
    [
        (WRITE, NULS, False),
        (b"", NULS, False),
        (WRITE, WRITE[:-5] + NULS, False),
        (WRITE, command(b"MULTI") + WRITE + NULS, False),
        (command(b"MULTI") + WRITE + command(b"EXEC"), NULS, False),
        (SNAPSHOT + SELECT + WRITE, NULS, False),
        (WRITE, NULS + WRITE, True),
        (WRITE, WRITE.replace(b"$11", b"$99999") + WRITE, True),
    ],
    ids=lambda it: len(it) if isinstance(it, bytes) else None,
)
def test_a_file_is_sound_up_to_its_last_whole_write(sound, rest, is_in_the_middle):
    assert (find_break(sound), find_break(sound + rest)) == (None, Break(len(sound), is_in_the_middle))


def test_a_write_that_is_cut_anywhere_is_a_torn_end():
    assert {find_break(WRITE + WRITE[:length]) for length in range(1, len(WRITE))} == {Break(len(WRITE), False)}


@pytest.fixture(scope="module")
def _written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("written")
    server = RedisServer(folder, "--appendonly", "yes", "--appendfsync", "always")
    for number in range(3):
        server.client.xadd("events", {"json": number})
    server.stop()
    return folder


@pytest.fixture
def file(_written, tmp_path):
    """The file that a real Redis was last appending to, in a home."""
    return max(shutil.copytree(_written, tmp_path / "redis").rglob("*.aof"))


def test_a_tail_of_nuls_is_cut_and_redis_starts_with_every_message(file, tmp_path):
    folder, settings = tmp_path / "redis", Settings(home=tmp_path)
    assert (check_redis(settings)[0], mend_torn_end(folder)) == ("ok", None)
    file.write_bytes(damaged := file.read_bytes() + NULS)
    level, said = check_redis(settings)
    assert (level, "`hotwash start` will keep a copy" in said, file.read_bytes()) == ("warning", True, damaged)

    assert "last 4,096 bytes" in mend_torn_end(folder)
    [copy] = folder.glob("before-mending-*")
    assert (copy.read_bytes(), str(copy) in check_redis(settings)[1]) == (damaged, True)
    server = RedisServer(folder, "--appendonly", "yes")
    try:
        assert server.client.xlen("events") == 3
    finally:
        server.stop()


def test_damage_before_later_writes_is_left_alone_and_the_cure_is_named(file, tmp_path):
    file.write_bytes(damaged := file.read_bytes() + NULS + WRITE)
    for attempt in (lambda: mend_torn_end(tmp_path / "redis"), lambda: check_redis(Settings(home=tmp_path))):
        with pytest.raises(HotwashError, match=r"has later writes.*run `mv "):
            attempt()
    assert file.read_bytes() == damaged
