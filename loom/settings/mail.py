"""The settings of mail."""

from loom.settings.values import Field, Given


class MailSettings(Given):
    mail_address = Field(str, "", "Your mail address, which is also the login.")
    mail_password = Field(str, "", "Its password, or an app password, which switches mail on.", secret=True)
