"""`loom status` and `loom service`."""

from datetime import datetime
from pathlib import Path

from loom.cli.call import Call
from loom.core.result import bold, dim
from loom.core.wording import plural
from loom.features.overview.status import status_of
from loom.operation.request import TERMINAL
from loom.work import outbox, web_server


def status(call: Call) -> None:
    call.parse()
    show_status(call)


def show_status(call: Call) -> None:
    vault = call.vault
    facts = status_of(vault)
    # A script that polls must not take the owner's messages.
    unread = (outbox.unread if call.as_json else outbox.take_unread)(vault, TERMINAL)
    ticks = [f"{role} {_ago(vault.now(), time)}" for role, time in facts["last_ticks"].items()]
    spending, notes = facts["spending"], facts["index"]["notes"]
    server = web_server.running(vault)
    unusual = vault.layout.unusual()
    rows = {
        "Vault": f"{vault.root}" + ("" if vault.is_home else f" (home is {vault.home})"),
        **({"Folders": ", ".join(f"{path} for {usual}" for usual, path in unusual.items())} if unusual else {}),
        "Model": vault.settings.provider,
        **{
            name.capitalize(): ", ".join(f"{count} {state}" for state, count in counts.items() if count) or dim("empty")
            for name, counts in facts["queues"].items()
        },
        "Last ticks": ", ".join(ticks) or "none yet. `loom service install` or `loom up` starts the workers.",
        "Server": f"running at {server.url}"
        if server
        else "not running. `loom loop web` starts it and opens the page.",
        "Index": "not built yet" if notes is None else plural(notes, "note"),
        "Spending": f"${spending['today_usd']:.2f} of ${spending['daily_budget_usd']:.2f} today",
    }
    width = max(map(len, rows)) + 2
    lines = [f"{bold(name.ljust(width))}{text}" for name, text in rows.items()]
    lines += [f"\n{dim(message.time)} {message.text}" for message in unread]
    messages = [message._asdict() for message in unread]
    call.report({**facts, "folders": unusual, "server": server and server.url, "messages": messages}, "\n".join(lines))


def service(call: Call) -> None:
    from loom.health import units
    from loom.health.service import manager
    from loom.work.steps import enabled_workers

    call.add("action", choices=("install", "status", "remove"))
    call.add("--dir", type=lambda text: Path(text).expanduser(), help="only write, list or delete the files there")
    call.add("--manager", choices=("systemd", "launchd"), default="", help="default: launchd on macOS")
    args = call.parse()
    chosen = manager(args.manager)
    folder, states = args.dir or chosen.folder, {}
    names = chosen.installed(folder)
    if args.action == "install":
        roles = enabled_workers(call.vault.settings)
        names = chosen.write(call.vault, roles, folder) if args.dir else chosen.install(call.vault, roles)
        for problem in units.secrets_left_out():
            call.warn(problem)
        if copied := [name for name in units.from_shell(secret=False) if name.startswith("LOOM_")]:
            call.warn(f"the units keep this shell's {', '.join(copied)}. To change one, install them again.")
        done = "Wrote" if args.dir else "Installed and started"
        if not args.dir and (trouble := chosen.trouble_at_start(call.vault)):
            call.warn(trouble)
            done = "Installed"
        shown = f"{done} in {folder}: {', '.join(names)}"
        if chosen.name == "systemd" and not args.dir:
            shown += dim("\nTo keep them running while you are logged out: loginctl enable-linger")
    elif args.action == "remove":
        chosen.remove(names, args.dir)
        shown = f"Removed {', '.join(names)}."
    else:
        is_live = not args.dir and chosen.is_running()
        states = {name: chosen.state(name) if is_live else "not loaded" for name in names}
        shown = "\n".join(f"{name:<24}{state}" for name, state in states.items())
    call.report({"units": names, "dir": str(folder), "states": states}, shown if names else "No units are installed.")


def _ago(now: datetime, time: str) -> str:
    seconds = max(0, (now - datetime.fromisoformat(time)).total_seconds())
    size, unit = next(
        (size, unit)
        for size, unit in ((86400, "d"), (3600, "h"), (60, "min"), (1, "s"))
        if seconds >= size or size == 1
    )
    return f"{seconds // size:.0f} {unit} ago"
