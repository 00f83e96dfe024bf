"""The settings of the chat services."""

from loom.core.settings.values import Field, Given, chat_address, count, hours, names, numeric_ids, path, switch, url


class ChatSettings(Given):
    telegram_token = Field(str, "", "Your Telegram bot's token, which switches Telegram on.", secret=True)
    telegram_url = Field(url, "https://api.telegram.org", "The Telegram Bot API's address.", receives="telegram_token")
    telegram_allow = Field(numeric_ids, "", "The user ids that may write to Loom, with commas.")
    telegram_chats = Field(numeric_ids, "", "Groups in which they may too, besides their private chats.")
    whatsapp_key = Field(str, "", "WAHA's API key, which switches WhatsApp on.", secret=True)
    whatsapp_url = Field(url, "http://127.0.0.1:3000", "WAHA's address.", receives="whatsapp_key")
    whatsapp_session = Field(str, "default", "WAHA's session.")
    whatsapp_allow = Field(names, "", "The phone numbers that may write to Loom, with commas.")
    whatsapp_chats = Field(names, "", "Groups in which they may too, besides their private chats.")
    imessage_password = Field(str, "", "The BlueBubbles server's password, which switches iMessage on.", secret=True)
    imessage_url = Field(
        url, "http://127.0.0.1:1234", "The BlueBubbles server's address.", receives="imessage_password"
    )
    imessage_allow = Field(names, "", "The phone numbers and addresses that may write to Loom, with commas.")
    imessage_chats = Field(names, "", "Groups in which they may too, besides their private chats.")
    imessage_self = Field(names, "", "Those of them that the Mac itself is signed in as, for a chat with yourself.")
    discord_token = Field(str, "", "Your Discord bot's token, which switches Discord on.", secret=True)
    discord_url = Field(url, "https://discord.com/api/v10", "The Discord API's address.", receives="discord_token")
    discord_allow = Field(numeric_ids, "", "The user ids that may write to Loom, with commas.")
    discord_chats = Field(numeric_ids, "", "Channels in which they may too, besides their direct messages.")
    home_chat = Field(
        chat_address, "", "Where questions and proposals go, such as `telegram:12345`, or `none`. Empty: the first one."
    )
    chat_daily_cap = Field(count, "10", "Unprompted chat messages a day. Reminders do not count.")
    chat_quiet_hours = Field(hours, "22:00-07:00", "When no unprompted chat message is sent, or `none`.")
    chat_window = Field(count, "12", "How many of a chat's latest messages a model is shown.")
    chat_model = Field(str, "", "The model that answers in chat. Empty: the one that answers questions.")
    code_sessions = Field(switch, "0", "**Remote code execution.** Let `/code` in chat run Claude Code, once approved.")
    code_dir = Field(path, "", "The folder in which those sessions work.")
    full_agent = Field(switch, "0", "**Remote code execution.** Give the chat agent Claude Code's tools and a shell.")
