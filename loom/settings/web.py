"""The settings of `loom serve`."""

from loom.settings.values import Field, Given


class WebSettings(Given):
    serve_token = Field(str, "", "The API's bearer token. Empty: Loom makes one.", secret=True)
