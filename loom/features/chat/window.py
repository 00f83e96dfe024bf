"""The rolling window of a chat's transcript, which is the context of a question there."""

from itertools import pairwise

from loom.changes.citation import Citation
from loom.operation.conversation import ANSWERED, GAP, Conversation, Exchange
from loom.vault.names import id_for
from loom.vault.vault import Vault
from loom.work import transcripts

LONGEST_REMEMBERED = 1500
TURNS_BACK = 3
AFRESH = "_afresh"  # ends the id of the turn with which the owner started afresh


class Window(Conversation):
    def __init__(self, vault: Vault, chat: str) -> None:
        super().__init__()
        self.vault, self.chat = vault, chat
        self.starts_afresh = False

    def earlier(self) -> list[Exchange]:
        """Read the exchanges. Each cites all that it rests on, so that it drops out when one of those turns private.

        A message of Loom's that names no source, such as a list of proposals, cannot be judged, so it counts as a gap.
        """
        pairs = pairwise([None, *self.said()[-self.vault.settings.chat_window :]])
        return [_exchange(before, turn) for before, turn in pairs if turn and turn.speaker == transcripts.LOOM]

    def question_ids(self) -> list[str]:
        """List the owner's last few messages, and the ids under which their captions were asked."""
        typed = [turn.id for turn in reversed(self.said()) if turn.speaker == transcripts.OWNER]
        return [each for id in typed[:TURNS_BACK] for each in (id, id_for(transcripts.key_for(id)))]

    def remember(self, exchange: Exchange) -> None:
        """Do nothing, since every message and reply goes into the transcript."""

    def start_afresh(self, *exchanges: Exchange) -> None:
        """Mark this message in the transcript, so that the window starts with it. Its reply is the first exchange."""
        self.starts_afresh = True

    def transcript(self) -> list[transcripts.Turn]:
        return transcripts.said(self.vault, self.chat, 2)

    def said(self) -> list[transcripts.Turn]:
        """List the turns since the owner last started afresh."""
        said = self.transcript()
        return said[max((at for at, turn in enumerate(said) if turn.id.endswith(AFRESH)), default=0) :]


def _exchange(before: transcripts.Turn | None, reply: transcripts.Turn) -> Exchange:
    question, sources = "", reply.sources
    if before and before.speaker != transcripts.LOOM:
        question = before.text if before.speaker == transcripts.OWNER else f"(forwarded) {before.text}"
        sources += before.sources
    cited = [Citation(path, "", 0, "") for path in sources]
    return Exchange(_whole_lines(question), _whole_lines(reply.text), ANSWERED if reply.sources else GAP, cited)


def _whole_lines(text: str) -> str:
    """Cut at a line end, since half of a link could not be recognised as private."""
    return text if len(text) <= LONGEST_REMEMBERED else text[:LONGEST_REMEMBERED].rpartition("\n")[0] + "\n…"
