"""Every worker under kills, edits, sync conflicts, outages and a full disk. It needs Linux, and exits 1 on a fault."""

import argparse
import signal
import sys
from collections import Counter
from pathlib import Path

from tests.bench.soak import checks
from tests.bench.soak.items import KINDS
from tests.bench.soak.run import Soak
from tests.bench.soak.world import World

MOST_FAULTS_SHOWN = 15


def _listed(counts, form="{}"):
    return ", ".join(f"{name} {form.format(count)}" for name, count in counts.items())


def report(soak, seen):
    workers, owner = soak.workers, soak.owner
    print(f"{len(seen.items)} items in {soak.seconds:.0f} s, all over after {soak.took:.0f} s")
    print(f"Items: {_listed(Counter(sorted(seen.items.values())))}")
    print(f"Kills: {workers.kills.total()} ({_listed(workers.kills)}), {workers.kills_at_work} while an item was held")
    print(f"Outages: {_listed(soak.troubles)}. The full disk was {soak.world.disk.about}")
    print(f"The owner: {owner.edits} edits, {len(owner.copies)} conflict copies, {len(owner.wrote)} files compared")
    print(f"Requests searched: {_listed(Counter(service for service, *_ in seen.requests))}")
    print(f"Chat messages: {len(seen.messages)}, {seen.repeated_messages} repeated after a send that was cut off")
    unknown = sum(effect == "unknown post" for effect, _ in seen.effects)
    print(f"Posts: {len(seen.posts)}, and {unknown} cards say that their result is unknown")
    print(f"CPU seconds: {_listed(workers.cpu, '{:.0f}')}")
    sizes = {role: found for role, samples in seen.memory.items() if (found := checks.levels(samples))}
    shown = _listed(sizes, "{0[0]:.1f} to {0[1]:.1f}") or "not judged, since no worker lived long enough"
    print(f"Memory in MB, second and last quarter after the last kill: {shown}")
    faults = checks.faults_in(seen)
    for check in checks.CHECKS:
        found = faults.get(check.__name__, [])
        print(f"{check.__name__}: {len(found)}", *found[:MOST_FAULTS_SHOWN], sep="\n  ")
    return bool(faults)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.bench.soak", description=__doc__)
    parser.add_argument("work", type=Path, help="a new folder; the vault and the workers' output stay in it")
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--items", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--vault", type=Path, metavar="ARCHIVE", help="start from the one folder in this .tar.gz")
    parser.add_argument("--no-mount", action="store_true", help="use the real disk, and a limit on file size")
    args = parser.parse_args()
    work = args.work.resolve()
    if work.exists() and any(work.iterdir()):
        parser.error(f"{work} is not empty. Name a new folder.")
    if args.items < len(KINDS) or args.minutes <= 0:
        parser.error(f"It needs some time, and at least {len(KINDS)} items, one of each kind.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the disk is unmounted
    with World(work, archive=args.vault, may_mount=not args.no_mount) as world:
        soak = Soak(world, args.minutes * 60, args.items, args.seed)
        try:
            seen = soak.run()
        except KeyboardInterrupt:
            print("Stopped early, so what is not done yet counts as lost.")
            seen, soak.took = soak.seen(), soak.now
    for role, lines in seen.output.items():
        (work / f"{role}.log").write_text("".join(lines))
    return report(soak, seen)


sys.exit(main())
