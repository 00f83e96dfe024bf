"""Tab completion in a shell, from the same tree and parsers as the commands themselves."""

from collections.abc import Sequence
from typing import Annotated

from loom.core.errors import UsageError
from loom.core.parameters import Arg
from loom.core.result import Result
from loom.doors import commands
from loom.doors.commands import EVERYWHERE, Command, Parser
from loom.operation.request import Request

SCRIPTS = {
    "bash": """\
_loom() {
    local words; words=$(loom completion --after -- "${COMP_WORDS[@]:1:COMP_CWORD-1}")
    COMPREPLY=($(compgen -W "$words" -- "${COMP_WORDS[COMP_CWORD]}"))
}
complete -o default -F _loom loom""",
    "zsh": """\
_loom() { compadd -- ${(f)"$(loom completion --after -- ${words[2,CURRENT-1]})"} || _files }
compdef _loom loom""",
    "fish": "complete -c loom -a '(loom completion --after -- (commandline -opc)[2..])'",
}


def completion(
    request: Request,
    words: Annotated[Sequence[str], Arg(shown_as="{bash,zsh,fish}")] = (),
    *,
    after: Annotated[bool, Arg("List what may follow the words instead. The scripts use this.")] = False,
) -> Result:
    """Print what makes Tab complete Loom's commands in bash, zsh or fish."""
    if after:
        found = candidates(words)
        return Result({"candidates": found}, found)
    if len(words) != 1 or words[0] not in SCRIPTS:
        raise UsageError(f"Name the shell: {', '.join(SCRIPTS)}.")
    return Result({"script": SCRIPTS[words[0]]}, SCRIPTS[words[0]])


def candidates(typed: Sequence[str]) -> list[str]:
    if typed and typed[-1] == "--vault":
        return []
    try:
        command, rest = commands.find(commands.tree(), typed)
    except UsageError:  # its message would land in the middle of the line that is being typed
        return []
    words = [word for word in rest[commands.first_word(rest) :] if not word.startswith("-")]
    if command is commands.tree():
        return [*commands.tree().actions, *EVERYWHERE] if words in ([], ["help"]) else []
    return [*(() if words else first_words(command)), *flags_of(command)]


def first_words(command: Command) -> list[str]:
    """List a command's actions, or else the choices for its first argument."""
    if actions := [word for word in command.actions if not word.startswith("-")]:
        return actions
    return next((each.choices for each in Parser(command).parameters if not each.is_flag), [])


def flags_of(command: Command) -> list[str]:
    own = [flag for action in Parser(command)._actions for flag in action.option_strings if flag.startswith("--")]
    return list(dict.fromkeys([*(word for word in command.actions if word.startswith("--")), *own]))
