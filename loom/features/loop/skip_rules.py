"""Decide which mails and other signals need no card, and which close one. Nothing here reads a file or asks a model."""

import re

from loom.features.loop import LoopSettings
from loom.features.loop.platforms.mail_forgery import may_be_forged
from loom.features.loop.platforms.platform import RSVP_ANSWERS, Signal
from loom.features.loop.signal_fields import EMAIL, EVENT, ISSUE, PULL, bare, id_of, labels_of, occurrence_of, sender_of
from loom.vault.names import fold, id_for

NO_REPLY = re.compile(r"(?<![a-z])(?:(?:no|do[-_.]?not|dont)[-_.]?reply|mailer-daemon|postmaster)(?![a-z])")
SKIPPED_LABELS = ("PROMOTIONS", "SOCIAL", "FORUMS", "UPDATES", "SPAM")


def why_settled(signal: Signal, settings: LoopSettings) -> str:
    """Say what has become of the signal's thread, if that leaves the owner nothing to do."""
    field = signal.payload.get
    if signal.type == EMAIL and is_owners(signal, settings):
        return "You wrote the last message."
    if field("replied"):
        return "You have replied already."
    if is_cancelled(signal):
        return "The event is cancelled."
    if signal.type == EVENT and field("response_status") in RSVP_ANSWERS:
        return f"You have answered the invitation: {field('response_status')}."
    if signal.type in (PULL, ISSUE) and field("state") in ("closed", "merged"):
        return f"It is {field('state')}."
    if signal.type == PULL and (field("draft") or field("state") == "draft"):
        return "The pull request is a draft."
    return ""


def is_cancelled(signal: Signal) -> bool:
    return signal.type == EVENT and signal.payload.get("status") in ("cancelled", "canceled")


def is_owners(mail: Signal, settings: LoopSettings) -> bool:
    if may_be_forged(mail.payload):
        return False
    is_from_own_address = bool(settings.mail_address) and sender_of(mail).address == fold(settings.mail_address)
    return bool(mail.payload.get("from_me")) or "SENT" in labels_of(mail) or is_from_own_address


def speaks_for(newer: Signal, older: Signal) -> bool:
    """Tell whether the newer signal can settle the older. An answer to one meeting of a series settles no other."""
    return newer.type != EVENT or occurrence_of(newer) in (occurrence_of(older), older.payload.get("recurring_id"))


def is_no_longer_asked(signal: Signal) -> bool:
    asked = signal.payload.get("user_is_reviewer"), signal.payload.get("user_is_assignee")
    return signal.type in (PULL, ISSUE) and False in asked and True not in asked


def why_skipped(signal: Signal, settings: LoopSettings) -> str:
    return _by_a_switch(signal, settings) or _as_bulk(signal)


def seen_as(signal: Signal, settings: LoopSettings) -> str:
    """Give the id to remember it by, such that what a rule has skipped is new again once the rule is off."""
    return id_for(id_of(signal), "skipped") if _by_a_switch(signal, settings) else id_of(signal)


def _by_a_switch(signal: Signal, settings: LoopSettings) -> str:
    if signal.type != EMAIL:
        return ""
    if settings.loop_skip_noreply and NO_REPLY.search(sender_of(signal).address.rpartition("@")[0]):
        return "It is from a no-reply sender."
    if settings.loop_skip_labels and (labels := sorted(labels_of(signal).intersection(SKIPPED_LABELS))):
        return f"It is filed under {labels[0].title()}."
    return ""


def _as_bulk(signal: Signal) -> str:
    given = {**signal.payload, **signal.payload.get("headers", {})} if signal.type == EMAIL else {}
    headers = {bare(name): str(value).lower() for name, value in given.items() if value}
    if "listid" in headers or "listunsubscribe" in headers or headers.get("precedence") in ("bulk", "list", "junk"):
        return "It is bulk mail."
    return "A program sent it." if headers.get("autosubmitted", "no").partition(";")[0].strip() != "no" else ""
