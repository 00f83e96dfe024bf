import pytest

from loom.privacy.gate import Gate


def is_withheld(box, path):
    with Gate(box.vault()) as gate:
        return not gate.shows_place(path)


@pytest.mark.parametrize(
    "properties",
    [
        "loom: private",
        "Loom : 'Private' # why",
        "loom:private",
        "loom: [draft, private]",
        "loom:\n\n# why\n  - private",
        "loom: privat",
        "private: true",
        "Private: 'Yes'",
        "tags: [diary, private]",
        "tags:\n  - diary\n  - '#private/health'",
        "tag: diary private",
        '{"tags": ["a", "private"], "b": 1}',
        "loom: >\n  private",
        "  loom: private",
        '{"a": 1, "loom": "private"}',
        "tags: [never closed\nloom: private",
        "level: &p private\nloom: *p",
        "a: 1\n----- more -----\nloom: private",
    ],
)
@pytest.mark.parametrize(
    ("frame", "encoding"),
    [
        ("---\n{}\n---\nText", "utf-8"),
        ("\n---\n{}\n---\nText", "utf-8-sig"),
        ("--- \r\n{}\r\nNever closed", "utf-16"),
        ("---\n{}\n---\nText", "utf-16-be"),
    ],
)
def test_no_slip_in_the_properties_makes_a_private_note_public(box, properties, frame, encoding):
    box.write("A.md", frame.format(properties).encode(encoding))

    assert is_withheld(box, "A.md")


@pytest.mark.parametrize(
    "text",
    [
        "Write loom: private to hide a note.",
        "A #private-equity deal, the `#private` tag, this.#private and https://example.org/#private",
        "```yaml\nloom: private\n```\n# Private\n",
        "---\nprivate: false\ntags: [private-equity, law/private, private equity]\n---\n",
        "Private: yes, but only on Sundays.",
        "---\nheirloom: private\n---\n",
        "---\nloom: page\nvisibility: private\n---\n",
        "---\ntitle: 'Buying a loom, loom: private sale'\n---\n",
    ],
)
def test_a_mere_mention_is_not_a_mark(box, text):
    box.write("A.md", text)

    assert not is_withheld(box, "A.md")


@pytest.mark.parametrize(
    "setting",
    [
        "Me/Büro",
        "other, me/BU\u0308RO/",
        "./Me/Büro",
        "/Me/Büro",
        "Me\\Büro",
        "{root}/Me/Büro",
        "~/../My vault/Me/Büro",
        "../My vault/Me/Büro",
    ],
)
@pytest.mark.parametrize("is_linked", [False, True])
def test_a_private_folder_may_be_spelt_in_any_usual_way(box, monkeypatch, tmp_path, setting, is_linked):
    if is_linked:
        (tmp_path / "elsewhere").mkdir()
        (box.root / "Me").symlink_to(tmp_path / "elsewhere")
    box.write("Me/Büro/A.md", "")
    (box.root / "other").mkdir()
    monkeypatch.setenv("LOOM_PRIVATE", setting.format(root=box.root))

    assert is_withheld(box, "Me/Büro/A.md")
    assert not is_withheld(box, "Me/Büro 2/A.md")


@pytest.mark.parametrize(
    "text",
    [
        "A thought. #private",
        "#Private\r\nA thought.",
        "A thought.\xa0#private/health.",
        "%%#private%%",
        "loom:: private",
        "- A thought [private:: true]",
        "# Title\n---\nloom: private\n---\n",
        "---\na: 1\n---\n---\nprivate: true\n---\n",
        "# Title\n\n---\ntags:\n  - diary\n  - private\n---\n",
    ],
)
def test_a_mark_counts_anywhere_in_the_text(box, text):
    box.write("A.md", text)

    assert is_withheld(box, "A.md")


@pytest.mark.parametrize(
    "folder", ["a/PRIVATE/b", "00 Private", "_private", "99-private", "🔒 Private", "Private notes", "zz Privat"]
)
def test_a_folder_named_private_is_private_anywhere(box, folder):
    assert is_withheld(box, f"{folder}/c.png")


@pytest.mark.parametrize("path", ["Private.md", "Private equity/a.md", "Privateers/a.md", "Notes/Private lessons/a.md"])
def test_a_name_that_only_has_the_word_is_not_private(box, path):
    assert not is_withheld(box, path)
