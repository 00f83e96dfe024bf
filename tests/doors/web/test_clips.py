from tests.support.site import Site, article


def test_a_link_is_clipped_from_the_page_and_not_for_a_program(api, box, monkeypatch):
    monkeypatch.setenv("LOOM_FETCH_PRIVATE_ADDRESSES", "1")
    site = Site()
    sent = {"question": site.put("/bees", article("On bees", "A swarm leaves the hive in May."))}

    api.post("/api/ai/chat", json=sent)
    assert site.requests == []
    assert "Clipped as" in api.say(sent["question"])["text"]
    assert box.notes_in("wiki") == ["wiki/library/raw/On bees.md"] and box.notes_in("inbox") == []
    site.close()
