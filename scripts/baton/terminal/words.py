"""Why a pane takes no message, or what became of one. Most are parts of a sentence."""

from baton.base.words import Words

_WORDS = {
    "closed": ("the pane {pane} has been closed or restarted", "窗格 {pane} 已被关闭或重启"),
    "dead": (
        "the pane {pane} is dead. It last showed:\n{shown}",
        "窗格 {pane} 里的程序已退出，最后显示的是：\n{shown}",
    ),
    "left_at_shell": (
        "the pane {pane} is at a shell. It last showed:\n{shown}",
        "窗格 {pane} 已回到 shell，最后显示的是：\n{shown}",
    ),
    "unrecognised": (
        "the pane {pane} runs {cli}. Name its CLI: one of {known}",
        "窗格 {pane} 运行的是 {cli}。请指明它是哪个 CLI：{known}",
    ),
    "unseen": (
        "the text was pasted into {pane}, and has not been seen there",
        "文字已粘贴到 {pane}，但还没有显示出来",
    ),
    "untaken": (
        "the text was pasted into {pane}, and has not been seen to be taken",
        "文字已粘贴到 {pane}，但没有看到它被接收",
    ),
    "at_shell": ("{pane} is at a shell", "{pane} 已回到 shell"),
    "dialog": (
        "{pane} shows a dialog or a permission prompt:\n{shown}",
        "{pane} 正显示对话框或授权提示：\n{shown}",
    ),
    "input_off": ("{pane} has its input turned off", "{pane} 的输入已被关闭"),
    "synchronized": ("{pane} has synchronize-panes on", "{pane} 开启了 synchronize-panes"),
    "busy": ("{pane} is busy", "{pane} 正忙"),
    "draft": ("{pane} holds an unsent draft: {draft}", "{pane} 的输入框里有未发送的草稿：{draft}"),
    "starting": ("{pane} is still starting", "{pane} 还在启动"),
    "no_prompt": (
        "{pane} is not at its prompt. It shows:\n{shown}",
        "{pane} 不在等待输入的状态，当前显示：\n{shown}",
    ),
    "taken_earlier": ("{pane} took the message earlier", "{pane} 之前已经收到这条消息"),
    "other_sender": ("another sender is typing in {pane}", "另一个发送方正在向 {pane} 输入"),
    "others_enter": ("somebody else pressed Enter in {pane}", "有人在 {pane} 里按了回车"),
    "mixed_draft": (
        "{pane} holds a draft that is not just this text, so Enter was not pressed",
        "{pane} 的输入框里还有别的内容，所以没有按回车",
    ),
    "vanished": (
        "the text was pasted into {pane} and is not there, so Enter was not pressed",
        "文字已粘贴到 {pane} 却没有出现，所以没有按回车",
    ),
    "command_refused": ("{cli} refused the command: {shown}", "{cli} 拒绝了这条命令：{shown}"),
    "taken": ("{cli} in {pane} took the message", "{pane} 里的 {cli} 已收到消息"),
    "exited_at_enter": ("Enter was pressed, but {cause}", "已按下回车，但{cause}"),
    "would_quit": (
        "{text!r} would make {cli} quit. Put it in a sentence",
        "{text!r} 会让 {cli} 退出。请把它写进一句话里",
    ),
    "long_command": (
        "{cli} does not run a slash command that is this long. Send the long part as text",
        "{cli} 不会执行这么长的斜杠命令。请把较长的部分作为普通文字发送",
    ),
    "long_line": (
        "the terminal would cut a line that is over {limit:,} bytes long. Break the line",
        "超过 {limit:,} 字节的行会被终端截断。请分行",
    ),
    "not_cleared": ("{pane} did not clear its context", "{pane} 没有清空上下文"),
    "not_activated": ("the activation failed in {pane}: {shown}", "{pane} 的角色激活失败：{shown}"),
    "busy_with": ("{pane} is busy with {text!r}", "{pane} 正在处理 {text!r}"),
    "interrupted": (
        "The turn was interrupted. Tell the agent in {pane} how to go on.",
        "这一轮被打断了。请在 {pane} 里告诉它接下来怎么做。",
    ),
    "in_use": ("{pane} is in use by another task", "{pane} 正被另一项任务使用"),
    "moved_on": (
        "{pane} has had another task since, so it was not asked.",
        "{pane} 之后又接过别的任务，所以没有追问。",
    ),
    "gone": ("the pane {pane} is gone", "窗格 {pane} 已不存在"),
}

say = Words(_WORDS).say
