"""What the session transport says to the user, in English and Chinese.

A chat shows only the first line of a note. So OpenClaw's and a provider's own words go on the second.
"""

from baton.base.words import Words

_WORDS = {
    "unreadable": (
        "{agent} has given no result within {time}, and Baton cannot see whether it is still working. "
        "Keep waiting, or cancel?",
        "{agent} 已超过时限 {time}，还没有结果，Baton 也看不到它是否仍在工作。继续等待，还是取消？",
    ),
    "unseen_session": (
        "Baton could not find the sub-agent's session, so it could not ask.",
        "找不到子 agent 的会话，无法向它确认。",
    ),
}

say = Words(_WORDS).say
