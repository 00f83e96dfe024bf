"""Read dates and times. Nothing in this package reads the clock or the vault: it is given the time.

`forms` reads a value that a person typed. It draws on two grammars: `phrases` looks ahead, as a reminder does, and
`dates` looks back, as a search does. These are the words that they share.
"""

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_COUNTING = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
COUNTS = {word: value for value, word in enumerate(_COUNTING.split(), 1)}
SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}  # by the first letter of a unit
DAY_MINUTES = 24 * 60
