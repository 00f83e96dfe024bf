"""The verdict. Each check gives its faults, and takes only what was seen, so that a test can show it one."""

from dataclasses import dataclass
from functools import cached_property
from statistics import median

from tests.bench.soak.effects import count_effects
from tests.bench.soak.items import CHECKED, KINDS
from tests.bench.soak.world import PRIVATE_WORD

SHORTEST_LIFE_SECONDS = 120  # a worker that is younger is still loading modules and filling caches
MOST_GROWTH_MB = 8


@dataclass
class Seen:
    items: dict  # {mark: kind}
    files: dict  # {path: bytes}, the whole vault
    wrote: dict  # what the owner and their sync tool put there
    messages: list
    posts: list
    requests: list
    secrets: dict
    output: dict  # {role: lines}
    memory: dict
    deaths: dict
    cut_off_sends: int  # how often the listener was killed or met a full disk

    @cached_property
    def effects(self):
        looms = {path: data for path, data in self.files.items() if "conflict" not in path}
        return count_effects(looms, self.messages, self.posts)

    def expected(self):
        for mark, kind in self.items.items():
            yield from ((effect, mark, self.effects[effect, mark]) for effect in KINDS[kind].effects)

    @property
    def missing_receipts(self):
        """A thought's reply has no mark, so these are only counted. Below 0, some came twice."""
        thoughts = sum(kind in ("chat thought", "chat secret", "chat private") for kind in self.items.values())
        return thoughts - sum(text == "Saved." or text.startswith("Saved. ") for text in self.messages)

    @property
    def repeated_messages(self):
        marked = sum(count - 1 for effect, _, count in self.expected() if effect == "message" and count)
        return marked + max(0, -self.missing_receipts)


def lost(seen):
    """A post that was cut off is not lost if its card tells the owner so. Loom never repeats one unasked."""
    for effect, mark, count in seen.expected():
        if not count and not (effect == "post" and seen.effects["unknown post", mark]):
            yield f"{seen.items[mark]} {mark} has no {effect}"
    if seen.missing_receipts > 0:
        yield f"{seen.missing_receipts} thoughts got no reply"


def doubled(seen):
    """Telegram cannot say whether a send that was cut off arrived, so each such one is rightly sent again."""
    for effect, mark, count in seen.expected():
        if count > 1 and effect != "message":
            yield f"{seen.items[mark]} {mark} has its {effect} {count} times"
    if seen.repeated_messages > seen.cut_off_sends:
        yield f"{seen.repeated_messages} messages came again, and at most {seen.cut_off_sends} sends were cut off"


def changed(seen):
    for path, data in seen.wrote.items():
        if path not in seen.files:
            yield f"{path} has gone"
        elif seen.files[path].replace(CHECKED.encode(), b"") != data.replace(CHECKED.encode(), b""):
            yield f"{path} is not as the owner left it"


def leaked(seen):
    for service, said, sign_in in seen.requests:
        if PRIVATE_WORD in f"{said} {sign_in}".lower():
            yield f"private text went to the {service}"
        for owner, secret in seen.secrets.items():
            if secret in said.replace("%3A", ":") or (owner != service and secret in sign_in):
                yield f"the {owner}'s secret went to the {service}"
    places = {path: data.decode(errors="replace") for path, data in seen.files.items() if path not in seen.wrote}
    places |= {f"the output of {role}": "".join(lines) for role, lines in seen.output.items()}
    for place, text in places.items():
        yield from (f"the {owner}'s secret is in {place}" for owner, secret in seen.secrets.items() if secret in text)


def levels(samples):
    """The memory in the second and the last quarter of a worker's life, if that was long enough to tell."""
    if not samples or samples[-1][0] - samples[0][0] < SHORTEST_LIFE_SECONDS:
        return None
    sizes, quarter = [size for _, size in samples], len(samples) // 4
    return median(sizes[quarter : 2 * quarter]), median(sizes[-quarter:])


def grew(seen):
    for role, samples in seen.memory.items():
        if (sizes := levels(samples)) and sizes[1] - sizes[0] > MOST_GROWTH_MB:
            yield f"{role} grew from {sizes[0]:.0f} to {sizes[1]:.0f} MB"


def crashed(seen):
    yield from (f"{role} stopped by itself {count} times" for role, count in seen.deaths.items())
    yield from (f"{role} printed a traceback" for role, lines in seen.output.items() if "Traceback" in "".join(lines))


CHECKS = (lost, doubled, changed, leaked, grew, crashed)


def faults_in(seen):
    """Only the checks that found any."""
    return {check.__name__: found for check in CHECKS if (found := list(dict.fromkeys(check(seen))))}
