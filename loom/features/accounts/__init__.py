"""Connect the owner's accounts at outside services, and check them. Each feature gives its own to `Hook.ACCOUNT`."""

from loom.core.feature import Checks, Feature, Op
from loom.core.settings.values import Field, Given, count, names, url


class GoogleSettings(Given):
    google_client_id = Field(str, "", "The id of your Google OAuth client.")
    google_client_secret = Field(str, "", "Its secret.", secret=True)
    gcal_calendars = Field(names, "primary", "The ids of the calendars that the Loop watches, with commas.")
    gcal_days = Field(count, "30", "How many days ahead it looks for invitations.")
    gcal_url = Field(url, "https://www.googleapis.com/calendar/v3", "Google Calendar's address.")
    google_auth_url = Field(url, "https://accounts.google.com/o/oauth2/auth", "Google's consent page.")
    google_token_url = Field(
        url, "https://oauth2.googleapis.com/token", "Where Google hands out tokens.", receives="google_client_secret"
    )


FEATURE = Feature(
    __name__,
    "Show or disconnect your accounts.",
    group="The Loop",
    settings=GoogleSettings,
    operations=[
        Op("ops:connect", cli="connect"),
        Op("ops:status", cli=("accounts status", "accounts"), read_only=True),
        Op("ops:disconnect", cli="accounts disconnect"),
        Op("ops:platforms", cli="platforms", read_only=True),
        Op("ops:integrations", http="GET /integrations", read_only=True),
    ],
    doctor=[Checks("ops:check")],
)
