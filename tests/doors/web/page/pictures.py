"""Renew the pictures in docs/images. Run it with pytest, by its name."""

import io
import json
from datetime import datetime, timedelta

from PIL import Image
from playwright.sync_api import expect

from loom.features.loop import signal_files
from loom.features.loop.cards import Cards
from loom.features.loop.tick import analyze
from tests.support.model import call
from tests.support.sandbox import CHECKOUT

IMAGES = CHECKOUT / "docs/images"
SERVICED = "The engineer found the thermostat stuck at 24 °C, and replaced it."
BOILER = f"""---
installed: 2019-04-02
room: "[[Cellar]]"
tags: [home, heating]
---
A condensing boiler of 24 kW. It is serviced **each October**.

> [!warning] If the pressure is under 1 bar
> Open the blue valve until the gauge shows 1.5.

## Repairs

| Date | What | Cost |
|---|---|---|
| 2024-10-14 | New seals | €90 |
| 2026-02-20 | Thermostat | €140 |

{SERVICED} The bills are in [[Gas bills]].

A radiator gives off $P = k \\cdot A \\cdot \\Delta T$, so a cooler room needs less.

- [x] Bleed the radiators
- [ ] Book the next service
"""
BILLS = {"2025-10": 74, "2025-11": 118, "2025-12": 196, "2026-01": 231, "2026-02": 204, "2026-03": 97, "2026-04": 61}
BY_MONTH = "SELECT json_extract(cells, '$.Month') AS month, 0 + json_extract(cells, '$.Euros') AS euros FROM table_rows WHERE path = 'Home/Gas bills.md'"  # noqa: E501


def signals():
    soon = (datetime.now().astimezone() + timedelta(days=2)).replace(hour=10, minute=0, second=0, microsecond=0)
    mail = {
        "from": "Heating service <office@example.org>",
        "subject": "Your yearly service",
        "message_id": "<1@example.org>",
    }
    mail["body"] = "Hello,\n\nCan we come on Thursday morning to service the boiler? Please confirm."
    event = {"id": "e1", "title": "Quarterly planning", "organizer": "team@example.org", "start": soon.isoformat()}
    pull = {"repo": "team/site", "number": 31, "title": "Cache the search results", "state": "open"}
    return [
        {"source": "gcal", "type": "calendar_event", "payload": event | {"response_status": "needsAction"}},
        {"source": "github", "type": "github_pr", "payload": pull | {"user_is_reviewer": True}},
        {"source": "gmail", "type": "email", "payload": mail},
    ]


def picture(page):
    page.mouse.move(0, 0)
    page.wait_for_timeout(1200)
    return Image.open(io.BytesIO(page.screenshot())).convert("RGB")


def save(name, *pictures, gap=24):
    sheet = Image.new("RGB", (sum(each.width + gap for each in pictures) - gap, pictures[0].height), "#3a3a46")
    for at, each in enumerate(pictures):
        sheet.paste(each, (at * (each.width + gap), 0))
    sheet.quantize(256, dither=Image.Dither.NONE).save(IMAGES / name, optimize=True)


def test_pictures(box, model, site, monkeypatch):
    box.write("Home/Boiler.md", BOILER)
    box.write("Home/Cellar.md", "The key is on the hook by the stairs.\n")
    box.write(
        "Home/Gas bills.md", "| Month | Euros |\n|---|---|\n" + "".join(f"| {m} | {e} |\n" for m, e in BILLS.items())
    )
    with monkeypatch.context() as patch:
        patch.setenv("LOOM_PROVIDER", "none")
        signal_files.inject(box.vault(), json.dumps(signals()).encode())
        analyze(box.vault())
    card = next(card for card in Cards(box.vault()).all() if card.type == "draft_reply")
    Cards(box.vault()).run(card.id, text="Thursday morning suits me. The boiler is in the cellar.")
    said = "They peaked at 231 euros in 2026-01. The thermostat was found stuck at 24 °C and was replaced."
    cited = [{"path": "Home/Boiler.md", "quote": SERVICED}]
    model.script(call("submit_answer", answer=said, citations=cited, queries=[BY_MONTH]))

    page = site.open("ask")
    page.set_viewport_size({"width": 1280, "height": 900})
    page.get_by_label("Message").fill("How did my gas bills go last winter, and was anything wrong?")
    site.press("Enter")
    expect(page.locator(".chart")).to_be_visible()
    save("ask.png", picture(page))
    page.locator("a.quote").click()
    save("note.png", picture(page))
    site.open(f"queue/{card.id}")
    save("queue.png", picture(page))

    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 360, "height": 720})
    save("phone.png", *(picture(site.open(address)) for address in ("ask", "queue", f"queue/{card.id}")))
