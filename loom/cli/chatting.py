"""`loom telegram`, `loom whatsapp`, `loom imessage` and `loom discord`."""

from functools import partial

from loom.cli.call import Call
from loom.core.errors import SettingError
from loom.core.result import bold, dim
from loom.core.settings.fields import all_fields
from loom.core.wording import plural
from loom.features.chat.channels import SWITCHES, enabled_services, open_channel
from loom.features.chat.listener import Listener, turned_away


def _service(name: str, call: Call) -> int | None:
    action = call.parser.add_mutually_exclusive_group().add_argument
    action("--check", action="store_true", help="test the connection and the settings (the default)")
    action("--list-chats", action="store_true", help="list the chats, with the ids for the allow-list")
    action("--poll", action="store_true", help="store what has arrived; `loom tick` then replies")
    action("--watch", action="store_true", help="keep storing and sending; the retrieve worker answers")
    args = call.parse()
    if name not in enabled_services(call.settings):
        variable = all_fields()[SWITCHES[name]].variable
        raise SettingError(f"{variable} is not set. docs/chat/{name}.md says how to get it and set it.")
    if args.watch:
        from loom.work.resident import watch

        call.warn("This stores and sends. Replies also need `loom worker retrieve --watch`, or `loom up` runs both.")
        watch(call, name)
        return None
    return (_list_chats if args.list_chats else _poll if args.poll else _check)(call, name)


def _check(call: Call, name: str) -> int:
    from loom.core.finding import FAIL
    from loom.health import chat

    findings = list(chat.service(call.vault, name))
    is_fine = all(finding.level != FAIL for finding in findings)
    listed = [{"level": finding.level, "message": finding.message} for finding in findings]
    call.report({"ok": is_fine, "findings": listed}, "\n".join(f"{each.level:<5} {each.message}" for each in findings))
    return 0 if is_fine else 1


def _list_chats(call: Call, name: str) -> int:
    with open_channel(name, call.settings) as channel:
        found = {chat.id: chat for chat in (*turned_away(call.vault, name), *channel.chats())}
        listed = [{**chat._asdict(), "allowed": channel.may_send_to(chat.id)} for chat in found.values()]
    lines = [
        f"{bold(str(chat['id']))}  {'group' if chat['is_group'] else 'person'}  {chat['name']}"
        + dim(" (allowed)") * bool(chat["allowed"])
        for chat in listed
    ]
    variable = f"LOOM_{name.upper()}"
    advice = f"Admit yourself with `loom setup --yes --set {variable}_ALLOW=ID`. A group also needs {variable}_CHATS."
    call.report(
        {"chats": listed}, "\n".join([*lines, dim(advice)]) if lines else "No chat yet. Write to Loom there first."
    )
    return 0


def _poll(call: Call, name: str) -> int:
    with open_channel(name, call.settings) as channel, call.vault.lock(f"listener-{name}", wait=False) as is_alone:
        listener = Listener(call.vault, name, channel)
        if not channel.senders:
            call.warn(f"LOOM_{name.upper()}_ALLOW is empty, so nobody is admitted. See `loom {name} --list-chats`.")
        if is_alone:
            listener.catch_up()
    shown = f"Stored {plural(listener.stored, 'message')}." if is_alone else "A listener is running, and stores them."
    shown += f" Turned away {listener.turned_away}." * bool(listener.turned_away)
    call.report({"stored": listener.stored, "turned_away": listener.turned_away}, shown)
    return 0


telegram, whatsapp, imessage, discord = (partial(_service, name) for name in SWITCHES)
