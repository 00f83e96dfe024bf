"""`loom anki`."""

from dataclasses import asdict
from pathlib import Path

from loom.cli.call import Call
from loom.core.caller import Caller
from loom.core.errors import Unavailable, UsageError
from loom.features.anki import overview
from loom.features.anki.pushing import push
from loom.features.anki.upkeep import follow_sources


def anki(call: Call) -> None:
    call.add("--status", action="store_true", help="count the cards, and say whether Anki is open (the default)")
    call.add("--generate", metavar="TOPIC", nargs="+", help="have a model write cards from your notes, and push them")
    call.add("--deck", default="", help="with --generate: the deck for them")
    call.add("--no-push", action="store_true", help="with --generate: hold them in the vault until you push")
    call.add("--push", action="store_true", help="send new, held and changed cards to Anki, and sync")
    call.add("--export", metavar="FILE", help="write the cards that Anki lacks to an .apkg file")
    call.add("--all", action="store_true", help="with --export: the pushed cards too, for another collection")
    args = call.parse()
    if args.status + bool(args.generate) + args.push + (args.export is not None) > 1:
        raise UsageError("Choose one of --status, --generate, --push and --export.")
    if (args.deck or args.no_push) and not args.generate:
        raise UsageError("--deck and --no-push go with --generate TOPIC.")
    if args.all and args.export is None:
        raise UsageError("--all goes with --export FILE.")
    call.settings.require("anki")
    run = _generate if args.generate else _push if args.push else _status if args.export is None else _export
    run(call)


def _status(call: Call) -> None:
    found = overview.status(call.vault, Caller.terminal())
    lines = [overview.counted(found), *(f"{number:>6}  {deck}" for deck, number in found["decks"].items())]
    if found["private"]:
        lines.append(f"Private, and so kept back: {found['private']}. Any that were sent before are still in Anki.")
    call.report(found, "\n".join([*lines, *found["problems"], found["trouble"] or "Anki is open."]))


def _generate(call: Call) -> None:
    from loom.features.anki.generating import described, generate

    written = generate(call.vault, call.text(call.args.generate), call.args.deck, hold=call.args.no_push)
    pushed, waiting, lines = None, None, [described(written, ", ".join(written.paths))]
    if written.paths and call.args.no_push:
        lines.append("They are held until `loom anki --push`.")
    elif written.paths:
        try:
            pushed = push(call.vault)
            lines += [pushed.as_text(), *pushed.warnings]
        except Unavailable as error:
            waiting = str(error)
            lines.append(f"The cards wait in the vault. {error} Or write a file with `loom anki --export FILE.apkg`.")
    call.report({**asdict(written), "pushed": pushed and asdict(pushed), "trouble": waiting}, "\n".join(lines))


def _push(call: Call) -> None:
    follow_sources(call.vault)
    pushed = push(call.vault, held_too=True)
    call.report(asdict(pushed), "\n".join([pushed.as_text(), *pushed.warnings]))


def _export(call: Call) -> None:
    done = overview.export(call.vault, Path(call.args.export).expanduser(), sent_too=call.args.all)
    lines = [f"Cards written to {done['file']}: {done['cards']}. In Anki, choose File, Import."]
    if done["left_out"]:
        lines.append(f"Left out as private, stale or deleted in Anki: {done['left_out']}.")
    if done["already_sent"]:
        told = "Importing into that same collection would double them." if call.args.all else "--all puts them in."
        lines.append(f"Already pushed{'' if call.args.all else ', and so left out'}: {done['already_sent']}. {told}")
    if done["held"]:
        lines.append("Loom will not push these by itself. After the import, `loom anki --push` links them up.")
    call.report(done, "\n".join(lines))
