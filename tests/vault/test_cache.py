import pytest

from loom.core.errors import LoomError
from loom.vault.cache import Cache


@pytest.fixture
def cache(tmp_path):
    cache = Cache(tmp_path / "cache/counts.sqlite", "tally", "CREATE TABLE counts (number INTEGER)")
    store(cache, 5)
    return cache


def store(cache, value):
    with cache.opened() as database, database:
        database.execute("INSERT INTO counts VALUES (?)", (value,))


def total(database):
    return sum(number for (number,) in database.execute("SELECT number FROM counts"))


def test_a_file_that_cannot_be_opened_is_made_anew(cache):
    cache.file.write_bytes(b"rubbish" * 999)
    store(cache, 2)
    assert cache.run(total) == 2


def test_an_operation_that_meets_a_bad_value_runs_again_on_a_new_file(cache):
    store(cache, "five")
    assert cache.run(total) == 0


def test_a_block_that_meets_a_bad_value_says_so_and_clears_the_file(cache):
    store(cache, "five")
    with pytest.raises(LoomError, match="The tally was damaged, and is now cleared"), cache.opened() as database:
        total(database)
    with cache.opened() as database:
        assert total(database) == 0


def test_a_bug_leaves_the_file_alone(cache):
    with pytest.raises(TypeError):
        cache.run(lambda database: total(database) + "x")
    with pytest.raises(TypeError), cache.opened() as database:
        total(database) + "x"
    assert cache.run(total) == 5
