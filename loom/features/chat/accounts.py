"""The chat services, with what `loom connect` asks for each."""

from loom.core.settings import Settings
from loom.core.settings.values import CHAT_SWITCHES
from loom.features.accounts.account import Account, SettingQuestion
from loom.features.chat.channels import open_channel


def _service(name: str, title: str, *questions: SettingQuestion, aliases: tuple[str, ...] = ()) -> Account:
    def check(settings: Settings) -> str:
        with open_channel(name, settings) as channel:
            return channel.account()

    allow = SettingQuestion(f"{name}_allow", "Who may write to Loom, with commas", is_needed=False)
    advice = f"Loom hears only those in LOOM_{name.upper()}_ALLOW. `loom {name} --list-chats` shows their ids."
    return Account(
        name, title, CHAT_SWITCHES[name], (*questions, allow), check, advice, aliases, has_own_doctor_row=True
    )


ACCOUNTS = (
    _service(
        "telegram", "Telegram", SettingQuestion("telegram_token", "Your bot's token, from @BotFather"), aliases=("tg",)
    ),
    _service(
        "whatsapp",
        "WhatsApp",
        SettingQuestion("whatsapp_url", "WAHA's address"),
        SettingQuestion("whatsapp_key", "Its API key"),
        aliases=("wa", "waha"),
    ),
    _service(
        "imessage",
        "iMessage",
        SettingQuestion("imessage_url", "The BlueBubbles server's address"),
        SettingQuestion("imessage_password", "Its password"),
        aliases=("bluebubbles",),
    ),
    _service("discord", "Discord", SettingQuestion("discord_token", "Your bot's token")),
)
