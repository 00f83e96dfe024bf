"""Find where a message to someone would go. Loom never picks among several people or addresses."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from loom.core.errors import NotFound, UsageError
from loom.core.settings import Settings
from loom.core.settings.values import CHAT_SERVICES
from loom.features.accounts.account import account_named
from loom.features.chat.channels import open_channel
from loom.features.memory.entities.entity import PHONE, Entity, address_form
from loom.features.memory.entities.queries import Entities
from loom.vault.names import one_line
from loom.work import chats
from loom.work.chats import enabled_services

FORMS = {
    "mail": re.compile(r"[\w.!#$%&'*+/=?^`{|}~-]+@[\w-]+(\.[\w-]+)+"),
    "slack": re.compile(r"[CDGUW][A-Z0-9]{2,}|#[\w.-]+"),
    "github": re.compile(r"[\w-]+/[\w.-]+#[0-9]+"),
    **dict.fromkeys(CHAT_SERVICES, re.compile(r"[\w+(-][\w @.()/+-]*")),
}


class Route(NamedTuple):
    platform: str
    address: str

    def __str__(self) -> str:
        return f"{self.platform}:{self.address}"


def routes_for(address: str) -> Iterator[Route]:
    """List the routes that an address's form allows. `slack:U012AB3CD` names its own."""
    prefix, colon, rest = address.strip().partition(":")
    if colon and (platform := prefix.lower()) in FORMS:
        if FORMS[platform].fullmatch(rest.strip()):
            yield Route(platform, rest.strip())
    elif len(re.findall(r"@", re.sub(r"^\[[^\]]*\]", "", address))) == 1:
        if FORMS["mail"].fullmatch(mail := address_form(address)):
            yield from (Route("mail", mail), Route("imessage", mail))
    elif PHONE.fullmatch(address.removeprefix("tel:")):
        number = f"+{address_form(address)}"
        yield from (Route("whatsapp", number), Route("imessage", number))
    elif address.startswith("#") and FORMS["slack"].fullmatch(address):
        yield Route("slack", address)
    elif FORMS["github"].fullmatch(address):
        yield Route("github", address)


def obstacle(settings: Settings, route: Route) -> str:
    if not account_named(route.platform, settings).is_connected(settings):
        return f"{route.platform} is not connected"
    if route.platform in enabled_services(settings):
        with open_channel(route.platform, settings) as channel:
            if not channel.may_send_to(chats.resolved(settings, str(route)).partition(":")[2]):
                return f"it is not in LOOM_{route.platform.upper()}_ALLOW"
    return ""


def people_named(entities: Entities, name: str) -> list[dict[str, Any]]:
    def described(entity: Entity) -> dict[str, Any]:
        routes = dict.fromkeys(route for address in entity.addresses for route in routes_for(address))
        usable = [str(route) for route in routes if not obstacle(entities.vault.settings, route)]
        return {"name": entity.name, "path": entity.path, "addresses": list(entity.addresses), "routes": usable}

    return [described(entity) for entity in entities.matching(name)]


def recipient(entities: Entities, to: str, via: str = "") -> tuple[Route, Entity | None]:
    """Find the route to a recipient: an address itself, or the one usable address of the person who is named."""
    platform = via and account_named(via, entities.vault.settings).name
    if platform and platform not in FORMS:
        raise UsageError(f"Loom sends no messages through {platform}. Use one of: {', '.join(FORMS)}.")
    routes, entity = _through(platform, list(routes_for(to.strip()))), None
    if not routes and platform and not entities.matching(to) and _is_an_id(platform, to):
        routes = list(routes_for(f"{platform}:{to}"))
    if not routes:
        if not entities.matching(to):
            advice = (
                "Give a name that `loom contacts` finds, or one address such as ann@example.org or slack:U012AB3CD."
            )
            where = f" on {platform}" if platform else ""
            raise NotFound(f"Loom knows no {one_line(to)!r}{where}. {advice}")
        entity = entities.find(to)
        routes = _through(platform, [route for address in entity.addresses for route in routes_for(address)])
    who = entity.name if entity else one_line(to)
    if not routes:
        which = f" for {platform}" if platform else ""
        raise NotFound(f"{who} has no address{which}. Add one to the note's `addresses`.")
    obstacles = {route: obstacle(entities.vault.settings, route) for route in routes}
    usable = [route for route in routes if not obstacles[route]]
    if not usable:
        reasons = "; ".join(f"{route} ({why})" for route, why in obstacles.items())
        raise UsageError(f"{who} cannot be reached: {reasons}. See `loom connect`.")
    if len(usable) > 1:
        raise UsageError(f"{who} has several addresses: {', '.join(map(str, usable))}. Give one as the recipient.")
    return usable[0], entity


def holder_of(entities: Entities, route: Route) -> Entity | None:
    """Find the one person who has this address."""
    found = {each.path: each for name in (str(route), route.address) for each in entities.matching(name)}
    holders = [each for each in found.values() if any(route in routes_for(address) for address in each.addresses)]
    return holders[0] if len(holders) == 1 else None


def _through(platform: str, routes: list[Route]) -> list[Route]:
    return [route for route in dict.fromkeys(routes) if platform in ("", route.platform)]


def _is_an_id(platform: str, text: str) -> bool:
    """Tell whether the text can be an id. It needs a digit, since a misspelt name must not pass for one."""
    return platform != "mail" and any(map(str.isdecimal, text))
