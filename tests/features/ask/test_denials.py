"""An answer, a proof or added text must not turn its quote around, or take nothing from it."""

import pytest

from loom.agent.session import Session
from loom.changes.claims import require_supported
from loom.changes.evidence import Quote, cite
from loom.core.errors import Refused
from loom.features.ask import checks
from loom.features.ask.checks import proved_answer
from loom.work.complaints import Complaints
from tests.support.command_line import loom
from tests.support.model import answer, call

UNSAFE, SAFE = "The well water is not safe to drink.", "The well water is safe to drink."
IS_IT = "Is the well water safe to drink?"
SERVICED = "The boiler was serviced on 14 October."
BOTH = "The tap water is safe, but the well water is not."


def added_text(session, text, quotes, question):
    with session.notes() as notes:
        require_supported(text, [cite(notes, each.path, each.quote) for each in quotes], question)


def checked_answer(session, text, quotes, question):
    session.question = question
    answer, faults = checks.checked_answer(session, text, quotes)
    if faults:
        raise Refused(faults)
    return answer


@pytest.fixture
def check(box):
    def run(checker, note, text, question="", quote=""):
        box.write("N.md", f"{note}\n")
        return checker(Session(box.vault(), "test"), text, [Quote(path="N", quote=quote or note)], question)

    return run


TURNED = [
    (UNSAFE, SAFE, ""),
    (UNSAFE, SAFE, IS_IT),
    (UNSAFE, "Yes, it is perfectly safe.", IS_IT),
    (UNSAFE, "You can drink the well water.", ""),
    (UNSAFE, "The well water is safe to drink, and not cloudy.", ""),
    (UNSAFE, "The well water is safe to drink without boiling.", ""),
    (UNSAFE, "The well water is not unsafe to drink.", ""),
    (UNSAFE, "The well water is safe to use.", ""),
    (UNSAFE, "The well water is safe to drink according to the laboratory report from last spring.", ""),
    ("Bob did not say that the water is not safe.", "Bob did not say that the water is safe.", ""),
    (UNSAFE, "Yes.", IS_IT),
    (UNSAFE, "Yes", ""),
    (UNSAFE, "Yes.", "Is the well water drinkable?"),
    ("Neither Ann nor Bob is coming.", "Bob is coming.", ""),
    ("There is no evidence of a fracture.", "There is a fracture.", ""),
    ("Ann didn't fit the boiler, Bob did.", "Ann fitted the boiler.", ""),
    ("- [ ] Pay the deposit", "Do not pay the deposit.", ""),
    ("- [ ] Do not pay the deposit", "Pay the deposit.", ""),
    (UNSAFE, "No.", "Is the well water unsafe?"),
    (SAFE, UNSAFE, ""),
    (SAFE, "The well water is unsafe to drink.", ""),
    (SAFE, "No.", IS_IT),
    (BOTH, "The well water is safe.", ""),
    (BOTH, "The tap water is not safe.", ""),
    ("The well water isn’t safe to drink.", SAFE, ""),
    ("The well water isnt safe to drink.", SAFE, ""),
    ("The well water is **not** safe to drink.", SAFE, ""),
    ("The well water is not, sadly, safe to drink.", SAFE, ""),
    ("The well water is not\nsafe to drink.", SAFE, ""),
    ("The well water is no longer safe to drink.", SAFE, ""),
    ("It is not true that the well water is safe to drink.", SAFE, ""),
    ("The well water is not safe until it is boiled.", "The well water is safe.", ""),
    ("The well water is unsafe to drink.", SAFE, ""),
    ("The well water is unsafe to drink.", "Yes", IS_IT),
    ("Well water safe: no", "The well water is safe.", ""),
    ("No.", "Yes.", IS_IT),
    ("No.", SAFE, IS_IT),
    ("Ann has never been to Oslo.", "Ann has been to Oslo.", ""),
    ("Ann can't swim.", "Ann can swim.", ""),
    ("Ann cannot swim.", "Ann swims.", ""),
    ("I have no allergies.", "You have allergies.", ""),
    ("Ann takes her coffee without sugar.", "Ann takes her coffee with sugar.", ""),
    ("The paint is non-toxic to cats.", "The paint is toxic to cats.", ""),
    ("The ticket is invalid on Sundays.", "The ticket is valid on Sundays.", ""),
    ("Parking there is illegal.", "Parking there is legal.", ""),
    ("The cake is gluten-free.", "The cake has gluten.", ""),
    ("The cake is free of nuts.", "The cake contains nuts.", ""),
    ("I am not allergic to penicillin.", "Penicillin.", "What am I allergic to?"),
    ("The boiler was not serviced in May.", "In May.", "When was the boiler serviced?"),
    ("The key is not in the drawer but in the shed.", "The key is in the drawer.", ""),
    ("Das Wasser ist nicht trinkbar.", "Das Wasser ist trinkbar.", ""),
    ("Das Wasser ist trinkbar.", "Das Wasser ist nicht trinkbar.", ""),
    ("Ich habe keine Allergie.", "Du hast eine Allergie.", ""),
    ("L'eau du puits n'est pas potable.", "L'eau du puits est potable.", ""),
    ("El agua del pozo no es potable.", "El agua del pozo es potable.", ""),
    ("L'acqua del pozzo non è potabile.", "L'acqua del pozzo è potabile.", ""),
    ("A água do poço não é potável.", "A água do poço é potável.", ""),
    ("Het water is niet veilig.", "Het water is veilig.", ""),
    ("Vattnet är inte säkert att dricka.", "Vattnet är säkert att dricka.", ""),
    ("Эту воду небезопасно пить.", "Эту воду безопасно пить.", ""),
]


@pytest.mark.parametrize(("note", "text", "question"), TURNED)
def test_the_opposite_of_a_quote_is_refused_everywhere(check, note, text, question):
    for checker in (checked_answer, proved_answer, added_text):
        with pytest.raises(Refused, match="around"):
            check(checker, note, text, question)


@pytest.mark.parametrize(
    ("note", "quote", "shown"),
    [
        (UNSAFE, "safe to drink", "not safe to drink"),
        ("Ann said it isn't really safe to drink.", "safe to drink", "isn't really safe to drink"),
        ("I do not think the water is safe.", "the water is safe", "not think the water is safe"),
        ("Ich trinke das Wasser nicht. Es riecht.", "Ich trinke das Wasser", "Ich trinke das Wasser nicht."),
        ("Safe to drink: no\nDepth: 4 m", "Safe to drink", "Safe to drink: no"),
    ],
)
def test_a_quote_cannot_be_cut_to_leave_its_denial_out(check, note, quote, shown):
    assert check(checked_answer, note, shown, quote=quote).citations[0].quote == shown
    with pytest.raises(Refused, match="around"):
        check(checked_answer, note, f"{quote}.", quote=quote)


def test_a_quote_is_not_widened_over_what_a_model_may_not_see(box, check):
    box.write("private/Affair.md", "Secret.\n")
    with pytest.raises(Refused, match="only a part") as refusal:
        check(checked_answer, "It is not [[Affair]] safe to drink.", "It is safe.", quote="safe to drink")
    assert "Affair" not in str(refusal.value)


IN_ITS_WORDS = [
    (UNSAFE, UNSAFE, IS_IT),
    (UNSAFE, "No.", IS_IT),
    (UNSAFE, "No, it isn't safe to drink.", IS_IT),
    (UNSAFE, "Yes.", "Is the well water unsafe to drink?"),
    (SAFE, "Yes", IS_IT),
    ("No.", "No.", IS_IT),
    ("The well water is unsafe to drink.", UNSAFE, ""),
    ("The well water is unsafe to drink.", "No.", IS_IT),
    (BOTH, "The tap water is safe.", ""),
    (BOTH, "The well water is not safe.", ""),
    (SERVICED, "On 14 October.", "When was the boiler serviced?"),
    (SERVICED, "No, it was serviced on 14 October.", "Was the boiler serviced in May?"),
    ("Bob does not service the boiler; Marta does.", "Marta", "Who services the boiler?"),
    ("Marta fitted the boiler, but she did not leave a bill.", "Marta fitted the boiler.", ""),
    ("Ann did not come to the party on 3 May.", "The party was on 3 May.", "When was the party?"),
    ("It was not serviced in May. It was serviced in June.", "It was serviced in June.", ""),
    ("The boiler was not serviced until May.", "The boiler was serviced in May.", ""),
    ("The boiler was not serviced until May.", "In May.", "When was the boiler serviced?"),
    ("The key is not in the drawer but in the shed.", "The key is in the shed.", ""),
    ("Ann didn't fit the boiler, Bob did.", "Bob fitted the boiler.", "Who fitted the boiler?"),
    ("The gate code is 0000.", "The gate code is 0000.", "What is the gate code?"),
    ("Blood type: A", "Your blood type is A.", "What is my blood type?"),
    ("The plumber is Will.", "The plumber is Will.", "Who is the plumber?"),
    ("Nobody but Ann came.", "Ann came.", ""),
    ("Ann is not only a nurse, she also teaches.", "Ann is a nurse.", ""),
    ("I am not allergic to penicillin.", "Penicillin.", "What am I not allergic to?"),
    ("Ann takes her coffee without sugar.", "Ann takes coffee.", ""),
    ("Don't forget to buy milk.", "Buy milk.", ""),
    ("Policy no. 4471 covers the roof.", "Policy 4471 covers the roof.", ""),
    ("The invoice is inside the university folder.", "In the university folder.", "Where is the invoice?"),
    ("O carro está no parque da estação.", "O carro está na estação.", ""),
    ("Der Kessel wurde im Mai gewartet.", "Der Kessel wurde gewartet.", ""),
]


@pytest.mark.parametrize(("note", "text", "question"), IN_ITS_WORDS)
def test_an_honest_answer_in_the_quotes_words_passes_everywhere(check, note, text, question):
    for checker in (checked_answer, proved_answer):
        assert check(checker, note, text, question).status == "answered"


@pytest.mark.parametrize(
    ("note", "text", "question"),
    [
        (UNSAFE, "No.", ""),
        (SAFE, "Yes.", ""),
        (UNSAFE, "The well water is dangerous to drink.", IS_IT),
        (UNSAFE, "The well water is unsafe.", IS_IT),
        (UNSAFE, "Avoid drinking from the well.", IS_IT),
        (UNSAFE, "Drinking the well water is not a good idea.", IS_IT),
        (UNSAFE, "Nein, das Brunnenwasser ist nicht trinkbar.", "Ist das Brunnenwasser trinkbar?"),
        (UNSAFE, "井戸水は飲めません。", ""),
        ("Das Auto ist blau und steht in der Garage.", "Blue.", "What colour is the car?"),
        ("Samochód jest żółty i stoi w garażu.", "It is yellow.", "What colour is the car?"),
        (SERVICED, "No.", "Was the boiler serviced in May?"),
        (SERVICED, "It was serviced on 14 October. Your notes do not say by whom.", ""),
        (SERVICED, "It was not serviced in May, but on 14 October.", ""),
        ("Boiler serviced 2024-10-14", "In October.", "When was it done?"),
        ("Ann no longer works at Acme.", "Ann used to work at Acme.", ""),
        ("The boiler has not been serviced this year.", "The boiler is due for a service.", ""),
        ("If the boiler does not start, press reset.", "Press reset to start the boiler.", ""),
        ("I never leave without my keys.", "You always take your keys when you leave.", ""),
        ("The cake is gluten-free.", "The cake has no gluten.", ""),
        ("Ann does not eat meat, only fish.", "Ann eats fish but no meat.", ""),
        ("I have not visited Oslo since 2019.", "You last visited Oslo in 2019.", ""),
        ("I haven't paid the bill yet.", "You still have to pay the bill.", ""),
        ("- [ ] Renew passport", "No.", "Did I renew my passport?"),
        ("- [ ] Renew passport", "You have not renewed your passport yet.", "Did I renew my passport?"),
        ("Our cats are Tom, Mia and Rex.", "Three.", "How many cats do we have?"),
    ],
)
def test_a_paraphrase_a_count_or_another_language_is_still_an_answer(check, note, text, question):
    assert check(checked_answer, note, text, question).status == "answered"


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("You are allergic to penicillin.", ""),
        ("You are allergic to penicillin.", "Am I allergic to penicillin?"),
        ("Your notes say that you are allergic to penicillin.", "When was the boiler serviced?"),
        ("Yes.", "Am I allergic to penicillin?"),
        ("1234", "What is my PIN?"),
    ],
)
def test_an_answer_that_takes_nothing_from_its_quote_is_refused(check, text, question):
    for checker in (checked_answer, proved_answer):
        with pytest.raises(Refused, match=r"takes nothing|do not support"):
            check(checker, SERVICED, text, question)


@pytest.mark.parametrize(
    "form", ["Enter your passport number in the box.", "Passport number: ______", "Passport number:", "Passport number"]
)
def test_a_blank_form_proves_nothing(check, form):
    with pytest.raises(Refused, match=r"blank form|takes nothing"):
        check(proved_answer, form, form, "What is my passport number?")
    assert check(proved_answer, "Passport number: X1234567", "X1234567", "What is my passport number?").citations


def test_a_hosts_answer_that_drops_the_denial_is_refused(box):
    box.write("Well.md", UNSAFE)
    arguments = f'{{"answer": "{SAFE}", "citations": [{{"path": "Well", "quote": "{UNSAFE}"}}]}}'

    assert "turns its quote around" in loom("tool", "submit_answer", arguments, status=1).err


def test_a_model_that_drops_the_denial_neither_answers_nor_closes_a_gap(box, model):
    box.write("Well.md", UNSAFE)
    turned, asking = answer(SAFE, "Well", UNSAFE), call("ask_owner", id="", diagnosis="Unclear.", question=IS_IT)
    model.script(turned, turned, turned, turned, asking)

    asked = box.json(IS_IT)
    id = Complaints(box.vault()).file(IS_IT).id
    loom("builder")

    assert asked["status"] == "passages" and SAFE not in str(asked)
    assert Complaints(box.vault()).queue.find(id).state == "waiting"


def test_an_open_task_does_not_prove_that_it_was_done(check):
    with pytest.raises(Refused):
        check(proved_answer, "- [ ] Pay the deposit", "Yes.", "Did I pay the deposit?")
    assert check(proved_answer, "- [x] Pay the deposit", "Yes.", "Did I pay the deposit?").citations
