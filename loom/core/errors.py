"""Every failure that Loom expects. A message gives the cause, then the next step."""

import errno

MOST_CHOICES = 8


class LoomError(Exception):
    """The root of Loom's errors. Callers branch on the class or on `code`, never on the message."""

    code = "failed"

    @property
    def details(self) -> dict[str, object]:
        """More fields for a command's JSON, beside the message and the code."""
        return {}


class UsageError(LoomError):
    """The request itself is malformed or past a limit."""

    code = "usage"


class Unclear(UsageError):
    """Several things fit what was named. The message asks which, and nothing was changed."""

    code = "unclear"

    def __init__(self, question: str, parameter: str, choices: dict[str, str], sources: list[str]) -> None:
        super().__init__(question)
        self.parameter = parameter  # the operation's, which takes a choice
        self.choices = choices  # each value that would do, with its label for a person
        self.sources = sources  # the notes that the labels tell of

    @classmethod
    def among(cls, question: str, parameter: str, choices: dict[str, str], sources: list[str]) -> "Unclear":
        """Ask with a numbered list of the first few choices."""
        first = dict(list(choices.items())[:MOST_CHOICES])
        lines = [f"{number}. {label}" for number, label in enumerate(first.values(), 1)]
        more = [f"… and {len(choices) - len(first)} more."] if len(choices) > len(first) else []
        return cls("\n".join([question, *lines, *more]), parameter, first, sources[:MOST_CHOICES])

    @property
    def details(self) -> dict[str, object]:
        return {"choices": [{"value": value, "label": label} for value, label in self.choices.items()]}


class SettingError(LoomError):
    code = "bad_setting"


class NotFound(LoomError):
    code = "not_found"


class Conflict(LoomError):
    """A file is no longer what it was when it was read."""

    code = "conflict"


class Refused(LoomError):
    """A guard said no: scope, evidence, read-only mode or the home machine."""

    code = "refused"


class ModelUnavailable(LoomError):
    """No model can be reached for now. Queued work waits for one, at no cost in attempts."""

    code = "model_unavailable"

    def __init__(self, message: str, retry_seconds: float = 0) -> None:
        super().__init__(message)
        self.retry_seconds = retry_seconds


class Unavailable(LoomError):
    """An outside service is down, busy or misconfigured. Queued work waits for it, at no cost in attempts."""

    code = "unavailable"

    def __init__(self, message: str, retry_seconds: float = 0) -> None:
        super().__init__(message)
        self.retry_seconds = retry_seconds  # what the service asked for, if it did


class NothingDone(Unavailable):
    """It is known to have had no effect, as when a connection was refused, so even an action may be tried again."""


class PrivateFolderMissing(Unavailable):
    """A folder that LOOM_PRIVATE names is not there. It may have been moved, so no note is known to be public."""

    code = "private_folder_missing"


class RunFailed(LoomError):
    """A model ran but gave no usable result."""

    code = "run_failed"


def explain(error: BaseException) -> str:
    """Say what went wrong in words for the owner."""
    if isinstance(error, LoomError):
        return str(error)
    if isinstance(error, UnicodeEncodeError) and error.encoding != "utf-8":
        return f"This system's locale is {error.encoding}, which cannot spell every name. Set PYTHONUTF8=1."
    if not isinstance(error, OSError):
        return f"Unexpected {type(error).__name__}: {error}"
    place = f" ({error.filename})" if error.filename else ""
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return f"The disk is full{place}. Free some space and try again."
    if error.errno == errno.EROFS:
        return f"The disk is read-only here{place}. If a worker says so, run `loom service install` again."
    if error.errno in (errno.EACCES, errno.EPERM):
        return f"No permission{place}. Make it readable and writable, then try again."
    return f"{error.strerror or error}{place}. Check that path and try again."
