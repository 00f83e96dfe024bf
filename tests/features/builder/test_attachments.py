"""Which attachments the builder and a model may read, and what a passage from one proves."""

import shutil

import pytest

from loom.changes.undo import undo
from loom.features.builder import builder
from loom.features.builder.rounds import question_in
from loom.features.ingest import credentials, previews, sources
from tests.support.command_line import loom, tool
from tests.support.samples import pdf, picture, saved, zipped

QUESTION, FACT = "Who fitted the boiler?", "The boiler was fitted by Marta Lind."
CHROME = "name,url,username,password,note\nBoiler,https://boiler.example,ann,hunter2,fitted in May\n"
CREDENTIALS = {
    "Chrome": CHROME,
    "Firefox": '"url","username","password","httpRealm"\r\n"https://a.example","ann","hunter2",""\r\n',
    "Bitwarden": "folder,type,name,login_uri,login_username,login_password\n,login,Bank,a.example,ann,hunter2\n",
    "KeePass, German": "Gruppe;Titel;Benutzername;Passwort;URL\nBank;Bank;ann;hunter2;a.example\n",
    "as a table": "| Title | Username | Password |\n| --- | --- | --- |\n| Bank | ann | hunter2 |",
    "JSON": '{"items": [{"login": {"username": "ann", "password": "hunter2"}}]}',
    "XML or a list": "Bank\nUser: ann\nPassword: hunter\n",
    "a sentence": "The wifi password is hunter2.",
    "a sentence with no digit": "Bank opens at 9.\nMy password is correcthorse\n",
    "no colon": "login ann\npassword hunter2\n",
    "a dash": "Password - hunter\n",
    "what it is for": "Password for the bank: hunter\n",
    "a sentence with what it is for": "The PIN for my bank card is 4821, I think.",
    "on the next line": "Password\r\nhunter2\r\n",
    "a short column": "Site,User,Pass\nbank,ann,hunter\n",
    "a key": "-----BEGIN OPENSSH PRIVATE KEY-----\nb3BlbnNzaC1r\n-----END OPENSSH PRIVATE KEY-----\n",
    "env": "DEBUG=1\nexport STRIPE\\_SECRET\\_KEY=abc123\n",
    "an address": "postgres://ann:hunter2@db.example/main",
    "backup codes": "SAVE YOUR BACKUP CODES\nKeep them safe.\n1. 1234 5678\n2. 2345 6789\n3. 3456 7890\n4. 4567 8901\n",
    "bare codes": "a1b2c-3d4e5\nf6a7b-8c9d0\n1e2f3-a4b5c\n6d7e8-f9a0b\n",
    "a recovery key": "BitLocker recovery key\n\n123456-234567-345678-456789-567890-678901-789012-890123\n",
    "a seed phrase": "apple brave cable dance eagle fabric garden harbor island jungle kitten lemon\n",
    "an authenticator": "otpauth://totp/Bank?secret=JBSWY3DP",
}


def raw_notes(box):
    return [path.rpartition("/")[2] for path in box.notes_in("wiki")]


@pytest.mark.parametrize("text", CREDENTIALS.values(), ids=CREDENTIALS)
def test_credentials_are_known_by_their_text(text):
    assert credentials.holds_credentials(text)


@pytest.mark.parametrize(
    "text",
    [
        FACT,
        "If you forget your password, ask the office for a new one.\nThe key is under the mat.\n",
        "A password is required.\nYour password must have 12 characters. Pin 3 is the ground.\n",
        "Name,Result\nAnn,Pass\n",
        "User name: ______\nPassword: ______\n",
        "Invoice 20240031 of 2024-10-14\nBoiler 1,200.00\nOrder 48213377, customer 55512345. Thank you.",
        "| Date | Reading |\n| --- | --- |\n| 2024-10-14 | 1234 |\n",
    ],
)
def test_ordinary_documents_are_not(text):
    assert not credentials.holds_credentials(text)


def test_credentials_are_known_by_their_name():
    named = ["Chrome Passwords.csv", "bitwarden_export_2024.csv", "github-recovery-codes.txt", "Passwörter/Bank.pdf"]
    named += [
        "logins.csv",
        "prod.env.txt",
        "id_rsa.txt",
        "1Password Emergency Kit.pdf",
        "MyPasswords.xlsx",
        "secrets.txt",
    ]
    others = ["Passport.pdf", "Secrets of sourdough.pdf", "Key dates.xlsx", "Boarding pass.pdf", "Environment.pdf"]
    assert list(filter(credentials.is_named_for_credentials, named + others)) == named


def test_only_a_file_that_bears_on_the_question_is_stored_and_each_is_converted_once(box, build, complain, monkeypatch):
    box.write("Scans/scan0042.pdf", pdf(FACT))
    box.write("Scans/Boiler room rota.txt", "Ann sweeps on Mondays.")
    box.write("Tax return.txt", "Income: 50,000. Fitted kitchen: 4,000.")
    box.write("Exports/Chrome Passwords.csv", CHROME)
    box.write("Exports/export.csv", CHROME)
    box.write("Files/diary.txt", FACT + " He was rude.")
    box.write("Private/Diary.md", "![[diary.txt]]")
    converted, convert = [], previews.convert
    monkeypatch.setattr(
        previews, "convert", lambda *given, **more: converted.append(given[1]) or convert(*given, **more)
    )
    before = box.snapshot(bookkeeping=False)

    build(complain("When does the bank open?"))
    assert box.snapshot(bookkeeping=False) == before
    build(complain(QUESTION))

    assert raw_notes(box) == ["scan0042.md"]
    assert sorted(converted) == [
        "Exports/export.csv",
        "Scans/Boiler room rota.txt",
        "Scans/scan0042.pdf",
        "Tax return.txt",
    ]
    kept = [data for path, data in box.snapshot().items() if not path.startswith("Exports/")]
    kept += [file.read_bytes() for file in (box.vault().cache_folder / "previews").iterdir()]
    assert not any(b"hunter2" in data for data in kept)


@pytest.mark.parametrize("how", ["undo", "delete"])
def test_a_file_that_was_taken_back_is_not_read_again_under_any_name_but_by_the_owner(box, build, complain, how):
    file = box.write("scan.txt", FACT)
    build(complain(QUESTION))
    if how == "undo":
        undo(box.vault())
    else:
        (box.root / box.notes_in("wiki")[0]).unlink()
    shutil.copy(file, box.root / "Boiler fitted.txt")
    shutil.rmtree(box.vault().cache_folder)

    build(complain("When was the boiler fitted?"))

    assert "took the raw note" in tool("ingest", paths=["Boiler fitted.txt"], status=1)["error"]
    assert raw_notes(box) == []
    loom("ingest", file)
    assert raw_notes(box) == ["scan.md"] and tool("ingest", paths=["scan.txt"])["files"]


@pytest.mark.parametrize(
    ("name", "data"),
    [("Passwords.txt", "Bank hunter2"), ("export.csv", CHROME), ("backup.zip", zipped({"a/export.csv": CHROME}))],
    ids=["name", "text", "zip"],
)
def test_a_model_cannot_have_credentials_read_and_the_owner_can(box, name, data):
    file = box.write(f"Exports/{name}", data)

    assert "passwords or keys" in tool("ingest", paths=[name], status=1)["error"]
    loom("wiki", "Exports", status=None)
    assert raw_notes(box) == [] and "Exports/Passwords.txt" not in tool("ingest")["unread"]
    loom("ingest", file)
    assert raw_notes(box)


def test_looking_stops_when_the_time_is_up_and_the_next_complaint_goes_on(box, build, complain, monkeypatch):
    monkeypatch.setattr(builder, "READING_SECONDS", 0)
    box.write("a.txt", "The gutters were cleaned.")
    box.write("b.txt", FACT)

    for question, read in ((QUESTION, []), ("When was the boiler fitted?", ["b.md"])):
        build(complain(question))
        assert raw_notes(box) == read


def test_a_file_that_has_gone_costs_only_itself(box, build, complain, monkeypatch):
    box.write("scan.txt", FACT)
    listed = sources.unextracted
    monkeypatch.setattr(sources, "unextracted", lambda notes: ["Boiler.txt", *listed(notes)])
    build(complain(QUESTION))
    assert raw_notes(box) == ["scan.md"]


def test_a_picture_is_read_if_a_note_on_the_subject_shows_it(box, build, complain):
    pytest.importorskip("rapidocr")
    box.write("Boiler.md", "![[IMG_1.png]] ![[icon.png]]")
    box.write("IMG_1.png", saved(picture("Serial number 4471"), "PNG"))
    box.write("icon.png", saved(picture(size=(48, 48)), "PNG"))
    box.write("IMG_2.png", saved(picture("Serial number 9000"), "PNG"))
    build(complain("What is the serial number of the boiler?"))
    assert raw_notes(box) == ["IMG_1.md"]


@pytest.mark.parametrize("typed", [True, False])
def test_a_passage_closes_a_gap_only_once_the_owner_says_yes(box, build, complain, typed):
    box.write("scan.txt", FACT)
    item = build(complain(QUESTION))
    assert item.state == "waiting" and FACT in question_in(item)

    if typed:
        box.write(item.path, box.read(item.path) + "Yes.")
    else:
        loom("answer", item.id, "yes")

    assert build(item.id).note.get("outcome") == "found in an attachment" and not box.notes_in("inbox")
    assert FACT in loom("retrieve", QUESTION).out and "1 of 1" in loom("check").out


def test_a_blank_form_closes_nothing_and_the_owner_is_asked(box, build, complain):
    box.write("Visa form.txt", "Enter your passport number in the box below.")
    item = build(complain("What is my passport number?"))
    assert item.state == "waiting"

    loom("answer", item.id, "no")
    item = build(item.id)
    assert (item.state, question_in(item), box.notes_in("inbox")) == ("waiting", "What is my passport number?", [])

    loom("answer", item.id, "It is X1234567.")
    assert build(item.id).note.get("outcome") == "answered by you"
