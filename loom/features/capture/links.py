"""Tell a link that is sent to be kept from a thought that only mentions one."""

from loom.core.patterns import compiled_on_use
from loom.features.capture import CaptureSettings
from loom.privacy.judge import says_private
from loom.vault.vault import Vault

WEB_ADDRESS = compiled_on_use(r"(?i)https?://(?:[^\s<>()\[\]\"“”`]|\([^\s()]*\)|\[\w*\])+(?<![.,;:!?'’])")
NOTE_OF_ITS_OWN = compiled_on_use(r"(?m)\A\s*(?:---|>)|^\s*(?:[-*+]|\d+[.)]) \[.\]|`|!\[")  # a task, a quote, code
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
    return links
