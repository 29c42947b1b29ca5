"""Exports of chats: the messages that people wrote, without times, names or the app's notices."""

import re
from collections.abc import Iterator
from typing import Any

from fst_gen.text.layout.markers import as_posts

# "31/12/2023, 21:05 - " on Android and "[31.12.23, 9:05:01 PM] " on iOS, in any order of date.
WHATSAPP_TIME = (
    r"\u200e?\[?\d{1,4}[./-] ?\d\d?[./-] ?\d{1,4}\.?,? (?:\w{1,5} )?\d\d?[:.]\d\d"
    r"[^\]\n-]{0,12}(?:\]| [-–]) "
)
# iOS puts U+200E before whatever the app itself says, in every language.
_WHATSAPP_NOTICE = (
    r"\u200e[\s\S]*|<[^<>:@\n]+>\s*$|^\S+\.\w{3,4} \([^()\n]+\)|^null$|^POLL:\n[\s\S]*"
    r"|^(This message was deleted|You deleted this message|Missed (voice|video) call)\.?$"
    r"|^(live )?location(: \S+| shared)$"
)


def prose_of_whatsapp(text: str) -> str:
    entries = re.split(f"(?m)^{WHATSAPP_TIME}", text)
    # An entry with no sender is a notice, such as `Ann changed the subject to "Re: plans"`.
    messages = (re.match(r'[^:\n"“]{1,60}: ([\s\S]*)', entry) for entry in entries)
    written = (re.sub(_WHATSAPP_NOTICE, "", found[1].strip()) for found in messages if found)
    return as_posts(re.sub("[\u2068\u2069]", "", message) for message in written)


def prose_of_discord(text: str) -> str:
    """The plain text that DiscordChatExporter writes."""
    entries = re.split(r"(?m)^\[\d[^\]\n]*\d:\d\d[^\]\n]*\] .+\n", text)[1:]
    extras = r"(?m)^(\{(Attachments|Embed|Reactions|Stickers)\}|={20,})$"
    messages = (re.split(extras, entry)[0].strip() for entry in entries)
    notice = r"Pinned a message\.|Joined the server\.|Started a (call|thread).*"
    return as_posts(message for message in messages if not re.fullmatch(notice, message))


def messages_in_json(export: Any) -> list[str] | None:
    """The messages of a Telegram or Discord export; None for other JSON."""
    match export:
        case {"chats": {"list": list(chats)}}:
            return [message for chat in chats for message in messages_in_json(chat) or []]
        case {"messages": list(messages), "guild": _} | {
            "messages": list(messages),
            "type": _,
            "id": _,
        }:
            return list(_written(messages))
    return None


def _written(messages: list[Any]) -> Iterator[str]:
    for message in messages:
        match message:
            case {"type": "Default" | "Reply", "content": str(text)}:
                yield text
            case {"type": "message", "text": str(text)}:
                yield text
            case {"type": "message", "text": list(parts)}:  # a part for each link or style
                yield "".join(str(p.get("text", "") if isinstance(p, dict) else p) for p in parts)
