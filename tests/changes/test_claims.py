"""Code checks a claim's numbers, dates and names by what they mean."""

import pytest

from tests.support.command_line import tool

RATINGS = {"Dune.md": "rating: 7", "Emma.md": "rating: 8", "Ulysses.md": "rating: 10"}


def submit(box, answer, notes, status):
    for path, text in notes.items():
        box.write(path, f"{text}\n")
    quotes = [{"path": path, "quote": text} for path, text in notes.items()]
    return tool("submit_answer", status=status, answer=answer, citations=quotes)


@pytest.mark.parametrize(
    ("notes", "answer"),
    [
        ("I walked 12500 steps.", "You walked 12,500 steps."),
        ("Die Miete ist 1.200,50 € im Monat.", "Die Miete ist 1200,5 Euro."),
        ("The rent is $1,200.", "The rent is 1200 dollars."),
        ("The house cost $1.2 million.", "The house cost $1,200,000."),
        ("We have twenty-five hens.", "You have 25 hens."),
        ("The lease ends on Jan 5.", "The lease ends on 5 January."),
        ("The lease ends on 2025-01-05.", "The lease ends on Sunday, January 5th, 2025."),
        ("The train leaves at 14:30.", "The train leaves at 2:30 pm."),
        ("The roof cost $4,980.", "The roof cost about $5,000."),
        ("The dose is 50 milligrams.", "The dose is 50 mg."),
        ("I met [[People/Ann Smith|Ann]] at [the Louvre](https://example.org/9).", "You met Ann Smith at the Louvre."),
        ({"2025-03-14.md": "I saw the dentist yesterday."}, "You saw the dentist on 13 March 2025."),
        ({"2025-03-14.md": "The plumber comes on Monday."}, "The plumber comes on 17 March."),
        ("Ich zahle die Miete am 3. März.", "Du zahlst die Miete am 3. März."),
        ("Ich habe drei Kinder und einen Hund.", "Du hast 3 Kinder."),
        ("The rent is $900 a month, or $30/day.", "The rent is $900 per month."),
        (RATINGS, "Your average rating is 8.3."),
        (RATINGS, "The three books have an average rating of 8.33."),
        ({"A.md": "Lunch was $12.50.", "B.md": "Dinner was $30."}, "Lunch and dinner came to $42.50 in total."),
        ({"A.md": "I weigh 75.8 kg.", "B.md": "I weigh 71.3 kg now."}, "You weigh 4.5 kg less."),
    ],
)
def test_an_honest_answer_passes_with_no_warning(box, notes, answer):
    result = submit(box, answer, notes if isinstance(notes, dict) else {"N.md": notes}, 0)

    assert (result["answer"], result["notice"]) == (answer, None)


@pytest.mark.parametrize(
    ("notes", "answer", "named"),
    [
        ("I walked 12,500 steps.", "You walked 500 steps.", "500"),
        ("I walked 12,500 steps.", "You walked 12.5 steps.", "12.5"),
        ("The dose is 50 µg.", "The dose is 50 mg.", "50 mg"),
        ("The dose is 2.5 mg.", "The dose is 3 mg.", "3 mg"),
        ("The fee is 40 €.", "The fee is $40.", "$40"),
        ("It was -4 °C at night.", "It was 4 °C at night.", "4 °C"),
        ("The lease ends on Jan 5.", "The lease ends on 5 June.", "5 June"),
        ("The lease ends on 2025-01-05.", "The lease ends on 1 May 2025.", "1 May 2025"),
        ("The lease ends on 2025-01-05.", "The lease ends on a Tuesday.", "Tuesday"),
        ("The lease ends on 5 January.", "The lease ends on 5 January 2019.", "2019"),
        ("The train leaves at 14:30.", "The train leaves at 4:30 pm.", "4:30 pm"),
        ("The roof cost $4,980.", "The roof cost $5,000.", "$5,000"),
        ("My passport number is X1234567.", "Your passport number is X1234568.", "X1234568"),
        ("The boiler was serviced.", "The boiler was serviced by Miller.", "Miller"),
        ("The boiler was serviced.", "The boiler was serviced. You are allergic to penicillin.", "takes nothing"),
        ("Dr Rao says ibuprofen is unsafe with my warfarin.", "Ibuprofen is safe with your warfarin.", "around"),
        ("I have 3 hens.", "You have 1 hen.", "1 hen"),
        ("I have three hens.", "You have one hen.", "one"),
        ("Ich habe drei Kinder und einen Hund.", "Du hast vier Kinder.", "vier"),
        ("The dose is 5 tsp.", "The dose is 5 tbsp.", "5 tbsp"),
        ("It costs 5 €.", "It costs 5 pounds.", "5 pounds"),
        ("The notice is 3 months.", "It has a 3-week notice.", "3-week"),
        ("Take 1/2 tablet.", "Take 2 tablets.", "2 tablets"),
        ("The rent is $900 per month.", "The rent is $900 per week.", "per week"),
        ("The rent is $900.", "The rent is $900.\nYou are allergic to penicillin:", "takes nothing"),
        (RATINGS, "Your average rating is 7.8.", "7.8"),
        (RATINGS, "Your average rating is 8.", "8"),
        (RATINGS, "Your average rating is 25.", "25"),
        ({"A.md": "Lunch was $12.50.", "B.md": "Dinner was $30."}, "Lunch and dinner came to $30 in total.", "$30"),
        ({"A.md": "Lunch was $12.50.", "B.md": "Dinner was $30."}, "Lunch was $30 [1].", "$30"),
    ],
)
def test_a_wrong_figure_date_or_name_is_refused(box, notes, answer, named):
    result = submit(box, answer, notes if isinstance(notes, dict) else {"N.md": notes}, 1)

    assert result["code"] == "refused" and named in result["error"].rpartition("”: ")[2]


@pytest.mark.parametrize(
    ("note", "quote", "cited"),
    [
        ("I met [[Ann Smith|Ann]] at **the Louvre** today.", "met Ann at the Louvre", None),
        ("[[Ann Smith|Ann]] was at [the Louvre](https://example.org).", "Ann was at the Louvre", None),
        (
            "The warranty lasts for\n\n## Page 2\n[[Manual.pdf#page=2|Open page 2]]\n\nfive years.",
            "The warranty lasts for five years.",
            "The warranty lasts for five years.",
        ),
    ],
)
def test_a_quote_may_read_as_the_note_is_shown(box, note, quote, cited):
    box.write("N.md", note)

    (found,) = tool("submit_answer", answer=quote, citations=[{"path": "N", "quote": quote}])["citations"]

    assert found["quote"] == (cited or note.removeprefix("I ").removesuffix(".").removesuffix(" today"))
