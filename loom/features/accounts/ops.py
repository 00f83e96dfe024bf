"""Connect, check and disconnect accounts. No command here needs a vault."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Annotated, Any, TypeVar

from loom.core.errors import LoomError, explain
from loom.core.finding import FAIL, OFF, OK, WARN, Finding
from loom.core.parameters import Arg
from loom.core.redact import Redactor
from loom.core.result import Result
from loom.core.settings import Settings, user_folder
from loom.core.settings.fields import all_fields
from loom.features.accounts.account import Account, account_named, all_accounts, answers_for, with_answers
from loom.net.token_store import token_file
from loom.operation.request import Request
from loom.operation.terminal import Terminal
from loom.vault.vault import Vault

T = TypeVar("T")
Name = Annotated[str, Arg("A platform, as `loom platforms` lists them.")]


def connect(
    terminal: Terminal,
    name: Name,
    *,
    pairs: Annotated[
        Sequence[str], Arg("One of its settings that is no secret.", flag="--set", shown_as="NAME=VALUE")
    ] = (),
) -> Result:
    """Connect an account."""
    account = account_named(name, terminal.settings)
    answers = answers_for(account, terminal, pairs)
    terminal.redact = Redactor(with_answers(terminal.settings, answers).secrets)
    try:
        who = account.connect(terminal.settings, answers, terminal.say)
    except Exception as error:
        raise LoomError(terminal.redact(f"{explain(error)} Nothing was saved.")) from None
    now = terminal.fresh_settings()
    for setting, value in answers.items():
        if value and now.given.get(setting) != value:
            variable = all_fields()[setting].variable
            terminal.warn(f"{variable} is also set in the environment, which wins. Unset it there.")
    limits = account.limits(now)
    lines = [f"Connected {account.name}: {who}.", *limits, account.next_step]
    return Result({"name": account.name, "account": who, "limits": limits}, lines)


def status(request: Request) -> Result:
    """Check each connected account."""
    rows = _statuses(request.settings, probe=True)
    lines = []
    for row in rows:
        lines.append(f"{row['name']:<10}{row['status']:<6}{row['account'] or row['problem']}")
        lines += [f"{'':16}{limit}" for limit in row["limits"]]
    return Result({"accounts": rows}, lines or "No account is connected. `loom platforms` lists what can be.")


def disconnect(terminal: Terminal, name: Name) -> Result:
    """Forget an account's secrets."""
    account = account_named(name, terminal.settings)
    was_connected = account.is_connected(terminal.settings)
    account.disconnect()
    if account.is_connected(terminal.fresh_settings()):
        variable, file = all_fields()[account.switch].variable, user_folder("config") / "env"
        raise LoomError(f"{variable} is still set, in the environment or in {file}. Remove it there.")
    done = f"Disconnected {account.name}. A token or password stays valid until you revoke it there."
    text = done if was_connected else f"{account.name} was not connected."
    return Result({"name": account.name, "was_connected": was_connected}, text)


def platforms(request: Request) -> Result:
    """List what can be connected."""
    rows = _platforms(request.settings)
    lines = []
    for row in rows:
        state = "connected" if row["connected"] else ""
        aliases = f" (also: {', '.join(row['aliases'])})" if row["aliases"] else ""
        lines.append(f"{row['name']:<10}{state:<11}{row['title']}{aliases}")
    return Result({"platforms": rows}, [*lines, "", "`loom connect NAME` connects one."])


def integrations(
    request: Request, *, probe: Annotated[bool, Arg("Ask each connected account whether it works.")] = True
) -> Result:
    """List the accounts that are connected, and all that can be."""
    return Result({"accounts": _statuses(request.settings, probe=probe), "platforms": _platforms(request.settings)})


def check(vault: Vault) -> Iterator[tuple[str, Finding]]:
    accounts = [account for account in all_accounts(vault.settings) if not account.has_own_doctor_row]
    found = _all_at_once(lambda account: list(_findings(account, vault.settings)), accounts)
    for account, findings in zip(accounts, found, strict=True):
        yield from ((account.name, finding) for finding in findings)


def _findings(account: Account, settings: Settings) -> Iterator[Finding]:
    if not account.is_connected(settings):
        yield Finding(OFF, f"`loom connect {account.name}` turns it on.")
        return
    if (file := token_file(account.name)).is_file() and file.stat().st_mode & 0o077:
        yield Finding(WARN, f"Other users can read {file}.", partial(file.chmod, 0o600))
    row = _status(account, settings, probe=True)
    if row["status"] == "down":
        yield Finding(FAIL, row["problem"])
    else:
        yield Finding(OK, " ".join([f"It answers: {row['account']}.", *row["limits"]]))


def _platforms(settings: Settings) -> list[dict[str, Any]]:
    return [
        {"name": each.name, "title": each.title, "aliases": [*each.aliases], "connected": each.is_connected(settings)}
        for each in all_accounts(settings)
    ]


def _statuses(settings: Settings, *, probe: bool) -> list[dict[str, Any]]:
    connected = [account for account in all_accounts(settings) if account.is_connected(settings)]
    return _all_at_once(lambda account: _status(account, settings, probe=probe), connected)


def _status(account: Account, settings: Settings, *, probe: bool) -> dict[str, Any]:
    redact = Redactor(settings.secrets)
    row = {"name": account.name, "title": account.title, "status": "unchecked", "account": None, "problem": None}
    if not probe:
        return row | {"limits": []}
    try:
        return row | {"status": "ok", "account": redact(account.check(settings)), "limits": account.limits(settings)}
    except Exception as error:  # one that is down must not hide the others
        return row | {"status": "down", "problem": redact(explain(error)), "limits": []}


def _all_at_once(ask: Callable[[Account], T], accounts: Sequence[Account]) -> list[T]:
    """Ask each account in a thread of its own, so that several slow services cost the time of one."""
    with ThreadPoolExecutor(len(accounts) or 1) as pool:
        return list(pool.map(ask, accounts))
