import pytest

from loom.core.errors import NothingDone, Refused, Unavailable, UsageError
from loom.core.settings import load_settings
from loom.features.loop.platforms import open_platform
from loom.features.loop.platforms.platform import Signal
from loom.net.service import Rejected
from tests.support.platforms.serving import serving
from tests.support.platforms.slack import BOT_TOKEN, ME, FakeSlack

DAY = 86400
POST = {"action": "post", "channel": "C0GENERAL", "text": "Yes"}


@pytest.fixture
def team(monkeypatch):
    with serving(FakeSlack(), monkeypatch) as fake:
        yield fake


@pytest.fixture
def slack(team, request, monkeypatch):
    if getattr(request, "param", "") == "bot":
        monkeypatch.setenv("LOOM_SLACK_TOKEN", BOT_TOKEN)
        monkeypatch.setenv("LOOM_SLACK_USER", ME)
    with open_platform("slack", load_settings()) as platform:
        yield platform


either_token = pytest.mark.parametrize("slack", ["user", "bot"], indirect=True)


@either_token
def test_mentions_are_found_on_every_page_and_in_older_threads(team, slack):
    team.page_size = 1
    root = team.add(f"<@{ME}> long ago", ago=5 * DAY)
    top = team.add(f"<@{ME}> is 1 &lt; 2 &amp;amp; see <https://example.org|this>?", ago=DAY)
    reply = team.add(f"And you, <@{ME}>?", thread=root)
    team.add("Nothing for you")
    team.add(f"<@{ME}> note to self", by=ME)
    pulled = slack.pull({})
    assert [
        tuple(each.payload[key] for key in ("ts", "thread_ts", "user_name", "text")) for each in pulled.signals
    ] == [
        (top, "", "Ann Lee", "@Me is 1 < 2 &amp; see this (https://example.org)?"),
        (reply, root, "Ann Lee", "And you, @Me?"),
    ]
    assert top not in [each.payload["ts"] for each in slack.pull(pulled.cursor).signals]
    assert {request.method for request in team.requests} == {"GET"}


@either_token
def test_only_a_later_word_in_the_thread_settles_a_mention(team, slack):
    first, _ = team.add(f"<@{ME}> one"), team.add(f"<@{ME}> two")
    signals = [*slack.pull({}).signals, Signal("slack", "slack_message", {"text": "Injected"})]
    team.add("Something else", by=ME, ago=30)
    team.add("Done", by=ME, thread=first, ago=30)
    team.add(f"<@{ME}> and again", thread=first, ago=10)
    assert slack.settled(signals) == signals[:1]
    assert [each.payload["replied"] for each in slack.pull({}).signals] == [True, False, False]
    assert [each["from_me"] for each in slack.context(signals[0])["thread"]] == [False, True, False]
    team.fault = lambda request: 429
    assert slack.settled(signals) == []


def test_a_direct_message_comes_once_and_is_settled_by_an_answer(team, slack):
    team.add(f"<@{ME}> lunch?", channel="D0ANN")
    (signal,) = slack.pull({}).signals
    assert (signal.payload["is_dm"], slack.settled([signal])) == (True, [])
    team.add("Yes", by=ME, channel="D0ANN", ago=5)
    assert slack.settled([signal]) == [signal]
    assert [each["text"] for each in slack.context(signal)["thread"]] == ["@Me lunch?", "Yes"]


def test_only_the_search_scope_is_needed_for_reading(team, slack):
    team.add(f"<@{ME}> hello")
    team.errors = dict.fromkeys(["users.info", "conversations.replies"], "missing_scope")
    assert [each.payload["user_name"] for each in slack.pull({}).signals] == ["U0ANN"]
    assert slack.account() == "me in Acme"
    team.errors = {"search.messages": "missing_scope"}
    with pytest.raises(Rejected, match="lacks the scope a:scope"):
        slack.account()


def test_a_bot_token_needs_the_owners_id(team, monkeypatch):
    monkeypatch.setenv("LOOM_SLACK_TOKEN", BOT_TOKEN)
    with open_platform("slack", load_settings()) as slack, pytest.raises(NothingDone, match="LOOM_SLACK_USER"):
        slack.account()


def test_a_post_pings_nobody_and_goes_to_its_thread(team, slack):
    slack.perform(POST | {"text": '<!channel> "A" & B', "thread_ts": "1766056425.367950"})
    assert [(each["text"], each["thread_ts"]) for each in team.posted] == [
        ('&lt;!channel&gt; "A" &amp; B', "1766056425.367950")
    ]
    with pytest.raises(UsageError, match="4000"):
        slack.perform(POST | {"text": "x" * 4001})


@pytest.mark.parametrize(
    ("error", "kind"), [("not_in_channel", Refused), ("invalid_auth", NothingDone), ("fatal_error", Unavailable)]
)
def test_a_failure_that_comes_as_200_says_whether_anything_was_done(team, slack, error, kind):
    team.errors["chat.postMessage"] = error
    with pytest.raises(kind, match=error) as raised:
        slack.perform(POST)
    assert type(raised.value) is kind


def test_a_cursor_from_a_wrong_clock_hides_no_mention(team, slack):
    ahead = {"at": slack.pull({}).cursor["at"] + 365 * DAY}
    mention = team.add(f"<@{ME}> lunch?")
    assert [each.payload["ts"] for each in slack.pull(ahead).signals] == [mention]
