"""`loom connect`, `loom accounts` and `loom platforms`. None of them needs a vault."""

import sys
from getpass import getpass

from loom.cli.actions import Action, dispatch
from loom.cli.call import Call
from loom.core.errors import LoomError, SettingError, UsageError, explain
from loom.core.redact import Redactor
from loom.core.settings import Settings, user_folder
from loom.core.settings.fields import all_fields
from loom.core.settings.sources import field_name
from loom.features.loop import accounts as table
from loom.features.loop.accounts import Account, Question

LONGEST_SECRET = 10_000


def connect(call: Call) -> None:
    call.add("name", help="a platform, as `loom platforms` lists them")
    call.add("--set", action="append", default=[], metavar="NAME=VALUE", help="one of its settings that is no secret")
    account = table.account_named(call.parse().name)
    answers = dict(_from_flag(account, pair) for pair in call.args.set)
    is_asking = bool(sys.stdin) and sys.stdin.isatty()
    for question in account.questions:
        so_far = table.with_answers(call.settings, answers)
        if question.setting not in answers and question.applies(so_far):
            answers[question.setting] = _asked(call, question, so_far) if is_asking else _piped(question, so_far)
    call.redact = Redactor(table.with_answers(call.settings, answers).secrets)
    try:
        who = table.connect(account, call.settings, answers, call.say)
    except Exception as error:
        raise LoomError(call.redact(f"{explain(error)} Nothing was saved.")) from None
    now = call.fresh_settings()
    for name in (name for name, value in answers.items() if value and now.given.get(name) != value):
        call.warn(f"{all_fields()[name].variable} is also set in the environment, which wins. Unset it there.")
    limits = account.limits(now)
    shown = "\n".join([f"Connected {account.name}: {who}.", *limits, account.next_step])
    call.report({"name": account.name, "account": who, "limits": limits}, shown)


def _from_flag(account: Account, pair: str) -> tuple[str, str]:
    key, is_pair, value = pair.partition("=")
    name = next(
        (each for each in (field_name(key), f"{account.name}_{field_name(key)}") if each in account.settings), ""
    )
    if not is_pair or not name:
        plain = ", ".join(name for name in account.settings if not all_fields()[name].secret)
        raise UsageError(f"--set takes NAME=VALUE, and for {account.name} the names are {plain}.")
    if all_fields()[name].secret:
        raise UsageError(
            f"{all_fields()[name].variable} is a secret, which a command line shows to others. Pipe it in."
        )
    return name, _checked(name, value)


def _checked(name: str, value: str) -> str:
    try:
        if value := value.strip():
            all_fields()[name].check(value, "as given")
    except SettingError as error:
        raise UsageError(str(error)) from None
    if all_fields()[name].secret and not value.isprintable():
        raise UsageError(f"{all_fields()[name].variable} has characters that cannot be typed. Give it as UTF-8 text.")
    return value


def _asked(call: Call, question: Question, settings: Settings) -> str:
    field, current = all_fields()[question.setting], settings.given.get(question.setting, "")
    offered = "kept" if current and field.secret else current or field.default
    prompt = f"{question.text}{f' [{offered}]' if offered else ''}: "
    while True:
        if not field.secret:
            print(prompt, end="", file=sys.stderr, flush=True)
        try:
            value = _checked(field.name, (getpass(prompt) if field.secret else input()).strip() or current)
        except EOFError:
            raise UsageError("No answer came, so nothing was saved.") from None
        except UsageError as error:
            call.warn(str(error))
            continue
        if value or field.default or not question.is_needed:
            return value


def _piped(question: Question, settings: Settings) -> str:
    """Standard input holds the secret, and flags or settings the rest."""
    field = all_fields()[question.setting]
    line = sys.stdin.readline(LONGEST_SECRET).removeprefix("\ufeff").strip() if field.secret and sys.stdin else ""
    value = _checked(field.name, line or settings.given.get(field.name, ""))
    if question.is_needed and not (value or field.default):
        how = "Pipe it in" if field.secret else f"Give it with --set {field.name}=…"
        raise UsageError(f"{field.variable} is missing: {question.text}. {how}, or run this in a terminal.")
    return value


def accounts(call: Call) -> int | None:
    actions = {
        "status": Action(_status, "Check each connected account."),
        "disconnect": Action(_disconnect, "Forget an account's secrets."),
    }
    return dispatch(call, actions, default="status")


def _status(call: Call) -> None:
    call.parse()
    rows = table.statuses(call.settings)
    lines = []
    for row in rows:
        lines.append(f"{row['name']:<10}{row['status']:<6}{row['account'] or row['problem']}")
        lines += [f"{'':16}{limit}" for limit in row["limits"]]
    call.report({"accounts": rows}, "\n".join(lines) or "No account is connected. `loom platforms` lists what can be.")


def _disconnect(call: Call) -> None:
    call.add("name")
    account = table.account_named(call.parse().name)
    was_connected = bool(account.is_connected(call.settings))
    table.disconnect(account)
    if account.is_connected(call.fresh_settings()):
        variable, file = all_fields()[account.switch].variable, user_folder("config") / "env"
        raise LoomError(f"{variable} is still set, in the environment or in {file}. Remove it there.")
    done = f"Disconnected {account.name}. A token or password stays valid until you revoke it there."
    shown = done if was_connected else f"{account.name} was not connected."
    call.report({"name": account.name, "was_connected": was_connected}, shown)


def platforms(call: Call) -> None:
    call.parse()
    connected = [row["name"] for row in table.statuses(call.settings, probe=False)]
    rows = [{**row, "connected": row["name"] in connected} for row in table.platforms()]
    lines = [
        f"{row['name']:<10}{'connected' * row['connected']:<11}{row['title']}"
        + f" (also: {', '.join(row['aliases'])})" * bool(row["aliases"])
        for row in rows
    ]
    call.report({"platforms": rows}, "\n".join([*lines, "", "`loom connect NAME` connects one."]))
