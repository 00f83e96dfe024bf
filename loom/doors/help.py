"""/help, in the REPL and in a chat."""

from loom.core.result import Result, bold, dim
from loom.operation.request import TERMINAL, Request
from loom.work import slash

IN_A_CHAT = """\
Send a thought, a link, a photo, a file or a voice note, and Loom saves it. Ask a question, and it answers from your \
notes. Or say what to do: “add milk to my shopping list”, “what is due?”, “remind me tomorrow at 9 to call the bank”."""
IN_THE_REPL = "Tab completes commands and [[note names]]. Ctrl-C cancels a turn."
EXIT, ABOUT_EXIT = "/exit", "Leave. So does Ctrl-D."


def list_commands(request: Request) -> Result:
    """List the commands."""
    listed = {each.usage: each.op.summary for each in slash.offered(request.settings)}
    if request.reply_to == TERMINAL:
        listed[EXIT] = ABOUT_EXIT
    lines = [f"{bold(usage)}: {about}" for usage, about in listed.items()]
    text = [*lines, dim(IN_THE_REPL)] if request.reply_to == TERMINAL else [IN_A_CHAT, "", *lines]
    return Result({"commands": listed}, text)
