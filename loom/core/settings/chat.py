"""Which chats there are. The outbox and memory read these, and the chat feature declares the rest."""

from loom.core.settings.values import Field, Given, chat_address, count, names, numeric_ids


class ChatAddressSettings(Given):
    telegram_token = Field(str, "", "Your Telegram bot's token, which switches Telegram on.", secret=True)
    telegram_allow = Field(numeric_ids, "", "The user ids that may write to Loom, with commas.")
    telegram_chats = Field(numeric_ids, "", "Groups in which they may too, besides their private chats.")
    whatsapp_key = Field(str, "", "WAHA's API key, which switches WhatsApp on.", secret=True)
    whatsapp_allow = Field(names, "", "The phone numbers that may write to Loom, with commas.")
    whatsapp_chats = Field(names, "", "Groups in which they may too, besides their private chats.")
    imessage_password = Field(str, "", "The BlueBubbles server's password, which switches iMessage on.", secret=True)
    imessage_allow = Field(names, "", "The phone numbers and addresses that may write to Loom, with commas.")
    imessage_chats = Field(names, "", "Groups in which they may too, besides their private chats.")
    discord_token = Field(str, "", "Your Discord bot's token, which switches Discord on.", secret=True)
    discord_allow = Field(numeric_ids, "", "The user ids that may write to Loom, with commas.")
    discord_chats = Field(numeric_ids, "", "Channels in which they may too, besides their direct messages.")
    home_chat = Field(
        chat_address, "", "Where questions and proposals go, such as `telegram:12345`, or `none`. Empty: the first one."
    )
    chat_window = Field(count, "12", "How many of a chat's latest messages a model is shown.")
