"""`loom status` and `loom service`."""

from pathlib import Path

from loom.cli.call import Call
from loom.core.result import dim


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
