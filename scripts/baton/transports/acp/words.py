"""How an ACP turn went wrong, for the user. The words around a permission request are in templates/acp.md."""

from baton.base.words import Words

_WORDS = {
    "not_asked": (
        "The agent cannot go on with its conversation, so it was not asked.",
        "agent 无法继续之前的对话，所以没有追问。",
    ),
    "log_in": (
        "{failure}. Log in with the agent's own command, then retry.",
        "{failure}。请先用 agent 自己的命令登录，再重试。",
    ),
    "ended_early": (
        "The agent's program ended in mid-turn (status {status}).",
        "agent 的程序中途退出了（状态码 {status}）。",
    ),
    "cut_short": ("The agent's turn was cut short ({reason}).", "agent 这一轮被提前结束（{reason}）。"),
    "other_version": (
        "The agent does not speak version {version} of the Agent Client Protocol.",
        "agent 不支持 Agent Client Protocol 第 {version} 版。",
    ),
    "cancelled": ("The turn was cancelled.", "这一轮已取消。"),
    "silent": (
        "The program did not answer as an ACP agent within {seconds:.0f} s. Check its arguments.",
        "该程序在 {seconds:.0f} 秒内没有按 ACP 协议应答。请检查它的参数。",
    ),
    "insists": ("The agent keeps asking for what it has been refused.", "agent 反复请求已被拒绝的操作。"),
    "unstarted": ("The agent could not be started: {error}", "agent 无法启动：{error}"),
    "killed": ("The agent was killed before its turn ended.", "agent 还没结束这一轮就被终止了。"),
}

say = Words(_WORDS).say
