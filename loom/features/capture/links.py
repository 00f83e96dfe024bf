"""Tell a link that is sent to be kept from a thought that only mentions one."""

from loom.core.patterns import compiled_on_use
from loom.features.capture import CaptureSettings
from loom.privacy.judge import says_private
from loom.vault.vault import Vault

# The owner's words must not go to the site as part of an address, so punctuation of any script and emoji end one.
NOT_IN_ADDRESS = (
    r"\s<>()\[\]\"`|«»“”„…—،؟\u2600-\u27bf\u2b00-\u2bff\u3001-\u3004\u3008-\u301f\uff01-\uff65\U0001f000-\U0001faff"
)
ADDRESS = rf"https?://(?:[^{NOT_IN_ADDRESS}]|\([^\s()]*\)|\[\w*\])+(?<![.,;:!?'’*])"
WEB_ADDRESS = compiled_on_use(rf"(?i)(?<=_){ADDRESS}(?<!_)|(?<===){ADDRESS}(?<!=)|{ADDRESS}")  # without its emphasis
# These scripts need no space before a word, so it is unclear where such an address ends.
RUNS_INTO_WORDS = compiled_on_use(r"[a-zA-Z0-9][\u0e00-\u0eff\u3040-\u9fff\uac00-\ud7af]")
# Properties, a quote, a task, code, a picture or a comment.
NOTE_OF_ITS_OWN = compiled_on_use(r"(?m)\A\s*---|^\s*(?:>|~~~|(?:[-*+]|\d+[.)]) \[.\])|`|!\[|%%|<!--")
MOST_LINKS, LONGEST = 3, 5000
# Of the words beside a link. A sentence that runs on around one is a thought sooner.
MOST_WORDS, MOST_WORDS_AROUND, LETTERS_IN_A_WORD = 25, 10, 8


def links_to_clip(vault: Vault, text: str) -> list[str]:
    """Give the links of a message that is little more than those."""
    if "://" not in text or len(text) > LONGEST or not CaptureSettings.of(vault.settings).clip_links:
        return []
    links, parts = list(dict.fromkeys(WEB_ADDRESS.findall(text))), WEB_ADDRESS.split(text)
    is_within = all(any(char.isalnum() for char in part) for part in (parts[0], parts[-1]))
    most, words = MOST_WORDS_AROUND if is_within else MOST_WORDS, " ".join(parts).split()
    is_short = len(words) <= most and sum(map(len, words)) <= most * LETTERS_IN_A_WORD
    if not is_short or len(links) > MOST_LINKS or NOTE_OF_ITS_OWN.search(text) or says_private(text):
        return []
    return [] if any(map(RUNS_INTO_WORDS.search, links)) else links
