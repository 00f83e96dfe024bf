import pytest


@pytest.mark.parametrize(
    "properties",
    [
        "loom: private",
        "Loom : 'Private' # why",
        "loom:private",
        "loom: [draft, private]",
        "loom:\n\n# why\n  - private",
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

    assert box.vault().is_private("A.md")


@pytest.mark.parametrize(
    "text",
    [
        "Write loom: private to hide a note.",
        "---\nheirloom: private\n---\n",
        "---\nloom: page\nvisibility: private\n---\n",
        "---\ntitle: 'Buying a loom, loom: private sale'\n---\n",
    ],
)
def test_a_mere_mention_is_not_a_mark(box, text):
    box.write("A.md", text)

    assert not box.vault().is_private("A.md")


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
    monkeypatch.setenv("LOOM_PRIVATE", setting.format(root=box.root))
    vault = box.vault()

    assert vault.is_private("Me/Büro/A.md")
    assert not vault.is_private("Me/Büro 2/A.md")


@pytest.mark.parametrize(
    ("path", "private"),
    [("a/PRIVATE/b/c.png", True), ("Private.md", False), ("Private equity/a.md", False), ("Folder", False)],
)
def test_a_folder_named_private_is_private_anywhere(box, path, private):
    (box.root / "Folder").mkdir()

    assert box.vault().is_private(path) == private
