"""The doctor's rows for the tutor, the examiner and exam readiness."""

from collections.abc import Iterator

from loom.agent import budget
from loom.convert import formats
from loom.core.finding import FAIL, OK, WARN, Finding
from loom.health.feature import Feature
from loom.privacy.judge import Judge
from loom.privacy.standing import PRIVATE
from loom.vault.vault import Vault


def _lessons(vault: Vault) -> Iterator[Finding]:
    if Judge(vault).place(f"{vault.layout['study']}/lessons/") is PRIVATE:
        yield Finding(FAIL, "The study folder is private, so no lesson can be held. Set LOOM_STUDY_DIR to another.")
    elif budget.has_model(vault):
        yield Finding(OK, "Loom's own model holds the lessons.")
    elif vault.settings.provider == "hermes":
        yield Finding(OK, "Lessons are held in your MCP host. The terminal and chat need LOOM_PROVIDER=claude.")
    else:
        yield Finding(WARN, "A lesson needs a model. Set LOOM_PROVIDER=claude, or use an MCP host.")


def _speech(vault: Vault) -> Iterator[Finding]:
    from loom.features.tutor.recording import NO_RECORDER, recorder

    if problem := formats.missing_extra(formats.AUDIO) or (not recorder() and NO_RECORDER):
        yield Finding(WARN, f"{problem} Typed explanations work.")
    else:
        yield Finding(OK, f"It records with {recorder()}.")


def _judge(vault: Vault) -> Iterator[Finding]:
    how = "a model, with checked quotes" if budget.has_model(vault) else "shared words, since Loom has no model"
    yield Finding(OK, f"Items are judged by {how}.")


FEATURES: tuple[Feature, ...] = (
    Feature("tutor", (_lessons,), lambda settings: settings.tutor, "LOOM_TUTOR=1"),
    Feature("feynman", (_lessons, _speech), lambda settings: settings.feynman, "LOOM_FEYNMAN=1"),
    Feature("readiness", (_judge,), lambda settings: settings.readiness, "LOOM_READINESS=1"),
)
