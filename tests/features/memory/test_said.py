import pytest

from loom.core.errors import Refused
from loom.features.memory.owners_words import keep_said
from loom.index.index import Index
from loom.privacy.gate import Gate
from loom.work import transcripts
from tests.support.clock import Clock

CHAT, DAY = "telegram:7", "ops/chats/telegram 7/2027-03-01.md"
MOVED = "I moved to York."


def turns_of(box, text, speaker="You", channel=CHAT, **more):
    vault = Clock(box, "2027-03-01T10:00").vault
    transcripts.add_turn(vault, channel, speaker, text, **more)
    return vault, transcripts.said(vault, channel)


@pytest.mark.parametrize(
    ("text", "quote", "kept"),
    [
        ("I moved to York. Where is my lease?", "moved to York", MOVED),
        ("Hi. I am not seeing Dr. Smith on Monday. Bye.", "Smith on Monday", "I am not seeing Dr. Smith on Monday."),
        ("I do not\nlike olives", "like olives", "I do not\nlike olives"),
        ("I don’t  eat meat. Nor fish. So.", "I don't eat meat. Nor", "I don’t  eat meat. Nor fish."),
        ("我搬到了约克。你呢？", "搬到了约克", "我搬到了约克。"),
        ("My page is https://example.com/?p=1", "My page is", "My page is https://example.com/?p=1"),
    ],
)
def test_the_whole_sentence_is_kept_once_and_is_evidence(box, text, quote, kept):
    vault, turns = turns_of(box, text)
    cited = keep_said(vault, quote, turns)
    before = box.snapshot()
    assert (cited.quote, cited.by_loom) == (kept, False) and box.read(cited.path).endswith(f"---\n{kept}\n")
    assert keep_said(vault, kept, turns) == cited and box.snapshot() == before


@pytest.mark.parametrize(
    ("text", "how"),
    [
        (MOVED, {"speaker": "Loom"}),
        (MOVED, {"speaker": "Forwarded"}),
        (MOVED, {"channel": "agent telegram:7"}),
        (MOVED, {"channel": "host"}),
        (MOVED, {"sources": ["Gone.md"]}),
        (MOVED, {"sources": ["Secret.md"]}),
        ("I moved to Leeds.", {}),
        ("Is it true that I moved to York?", {}),
        ("I moved to York? 🙂", {}),
        ("tell me when I moved to York", {}),
        ("/ask I moved to York.", {}),
        ("year I moved to York", {"channel": "terminal"}),
        (f"She wrote:\n> {MOVED}", {}),
        (f"```\n{MOVED}\n```", {}),
        ("I moved to York for [[Secret]].", {}),
        (f"{MOVED} %%loom%%", {}),
    ],
)
def test_only_a_public_statement_of_the_owners_counts(box, text, how):
    box.write("Secret.md", "---\nloom: private\n---\nHush.")
    vault, turns = turns_of(box, text, **how)
    with pytest.raises(Refused, match="does not state"):
        keep_said(vault, "I moved to York", turns)
    assert not box.notes_in("memory")


def test_a_deleted_sentence_does_not_come_back(box):
    vault, turns = turns_of(box, MOVED)
    (box.root / keep_said(vault, MOVED, turns).path).unlink()
    with pytest.raises(Refused, match="removed"):
        keep_said(vault, MOVED, turns)


@pytest.mark.parametrize("origin", [DAY, "inbox/Move.md"])
def test_it_is_marked_private_after_its_origin_and_stays_so(box, origin):
    box.write("inbox/Move.md", MOVED)
    vault, turns = turns_of(box, MOVED, sources=["inbox/Move.md"])
    path = keep_said(vault, MOVED, turns).path
    box.write(origin, f"---\nloom: private\n---\n{box.read(origin)}")
    Clock(box, "2027-03-01T12:00").tick("tasks")
    (box.root / origin).unlink()
    with Index(vault) as index:
        assert not Gate(index).shows(path)
