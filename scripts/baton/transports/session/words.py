"""What the session transport says to the user, in English and Chinese.

A chat shows only the first line of a note. So OpenClaw's and a provider's own words go on the second.
"""

from baton.base.words import Words

_WORDS = {
    "run_failed": ("The agent's run failed.", "agent 运行出错，没有给出结果。"),
    "run_killed": ("The agent's run was stopped before it had finished.", "agent 还没做完就被中止了。"),
    "run_timed_out": (
        "The agent's run reached OpenClaw's time limit.",
        "agent 运行超时，被 OpenClaw 中止了。",
    ),
    "dropped": (
        "OpenClaw accepted the task, but dropped it from the agent's queue, as it does at a restart.",
        "OpenClaw 已接收任务，但又把它移出了 agent 的队列（网关重启时会这样）。",
    ),
    "cut": (
        "The reply was too long to be read whole. Write the result to the file, or reply more briefly.",
        "回复太长，无法完整读取。请把结果写入文件，或缩短回复。",
    ),
    "masked": (
        "Baton read this reply from OpenClaw's history, which may have masked text that looks like a secret.",
        "这条回复是 Baton 从 OpenClaw 的历史记录中读到的，其中形似密钥的文字可能已被遮盖。",
    ),
    "brief_unread": ("The agent could not read its brief from the file.", "agent 读不到任务文件。"),
    "not_allowed": (
        "OpenClaw's config does not let the task be sent to {agent}. It needs changing first.",
        "OpenClaw 的配置不允许把任务发给 {agent}，需要先修改配置。",
    ),
    "start_anew": (
        "The provider keeps turning down {agent}'s conversation, which may be too long or damaged. "
        "Send /new to {agent} first.",
        "{agent} 的对话连续被模型服务商拒绝，可能是太长或内容已损坏，需要先给 {agent} 发 /new 开启新对话。",
    ),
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
