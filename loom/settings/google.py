"""The settings of Google Calendar."""

from loom.settings.values import Field, Given


class GoogleSettings(Given):
    google_client_id = Field(str, "", "The id of your Google OAuth client.")
    google_client_secret = Field(str, "", "Its secret.", secret=True)
