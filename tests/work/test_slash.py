import pytest


@pytest.mark.parametrize("line", ["/anki --push", "/anki --deck Biology cells", "/search --limit 3 boiler"])
def test_a_flag_of_the_shell_is_not_taken_for_words(box, phone, monkeypatch, line):
    monkeypatch.setenv("LOOM_ANKI", "1")

    assert "works only in a shell" in phone.send(line)
    assert not box.notes_in("ops/queues/tasks")


def test_other_dashes_stay_words(box, phone):
    box.write("Git.md", "Use --force-with-lease when you push.\n")

    assert "Git" in phone.send("/search --force-with-lease")
