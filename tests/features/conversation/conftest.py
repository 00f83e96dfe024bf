import pytest

from tests.support.command_line import loom

NOTES = {
    "Lists/Shopping list.md": "- bread\n- tea\n",
    "Projects/Film.md": "## Tasks\n- [ ] Finish the credits 📅 2027-03-01\n- [ ] Book the studio 📅 2027-04-01\n",
    "Books/Dune.md": "---\nrating: 6\n---\nA desert planet.\n",
    "Home/Boiler.md": "The boiler was serviced in May. It has leaked since Monday.\n",
    "Trips/Oslo packing.md": "- boots\n",
    "Trips/Rome packing.md": "- hat\n",
}


@pytest.fixture(autouse=True)
def notes(box):
    for path, text in NOTES.items():
        box.write(path, text)


@pytest.fixture(params=["shell", "chat"])
def say(request):
    """Send a message through a door, and give the reply."""
    if request.param == "chat":
        return request.getfixturevalue("phone").send
    return lambda text: "".join(loom(text, status=None)[1:])
