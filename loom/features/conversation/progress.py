"""Say how a reply is coming along, at a door that may not show what a note or a model says."""

# A line of progress can hold the model's own words, such as its query, so only its first word is looked at.
STEPS = {
    "Working": "Working out what you mean",
    "Searching": "Searching the notes",
    "Reading": "Reading a note",
    "Querying": "Counting and adding up",
    "Following": "Following links",
    "Converting": "Reading what you sent",
    "Checking": "Checking the quotes",
}


def in_general(line: str) -> str:
    return STEPS.get(line.partition(" ")[0], "Thinking")
