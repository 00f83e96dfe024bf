from tests.support.command_line import tool


def test_read_gives_a_count_of_lines_and_where_to_go_on(box):
    box.write("Log.md", "one\ntwo\nthree\nfour")
    page = tool("read", path="Log", line=2, lines=2)
    assert page["text"] == "two\nthree\n"
    rest = tool("read", path="Log", offset=page["next_offset"], lines=9)
    assert (rest["text"], rest["next_offset"]) == ("four", None)
