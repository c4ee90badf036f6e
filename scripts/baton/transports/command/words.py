"""What a command agent's user is asked or told, and what the agent is then told."""

from __future__ import annotations

from baton.base.words import Words

_WORDS = {
    "lost": (
        "The connection to {agent} has ended, but its work may still be going on on the other machine. Make "
        "sure that it has stopped there, then answer `stopped`. {said}",
        "与 {agent} 的连接已断开，但它的工作可能还在另一台机器上继续。"
        "请确认那边已经停止，再回答 `stopped`。{said}",
    ),
    "killed": ("The worker was killed before it finished.", "程序还没完成就被终止了。"),
    "exited": ("The worker exited with status {status}. {said}", "程序退出，状态码 {status}。{said}"),
    "cli_failed": (
        "{cli} failed, with exit status {status}. {cause}",
        "{cli} 运行失败，状态码 {status}。{cause}",
    ),
    "unread": (
        "It printed no result that Baton can read. {output}",
        "它的输出里没有 Baton 能读懂的结果。{output}",
    ),
    "unstarted": ("The worker could not be started: {error}", "程序无法启动：{error}"),
    "dropped": ("The connection ended before the worker did. {said}", "连接在工作结束前断开了。{said}"),
    "behind": ("the worker behind {client}", "{client} 另一端的进程"),
    "denied": (
        "{agent} was denied a permission, so its work may be incomplete. Answer `allow` or `deny`, and it "
        "goes on. {grant}\n{denials}",
        "{agent} 有操作因权限不足被拒绝，工作可能还不完整。"
        "请回答 `allow`（允许）或 `deny`（拒绝），之后它会继续。{grant}\n{denials}",
    ),
    "refused": (
        "A hook or a rule in the CLI's own settings stopped these calls of {agent}. "
        "Baton cannot allow them:\n{denials}",
        "{agent} 的以下操作被 CLI 自身设置里的钩子或规则拦下，Baton 无法放行：\n{denials}",
    ),
    "more": (
        "(There is more, which `allow` does not cover.)",
        "（还有其他被拒绝的操作，不在这次允许的范围内。）",
    ),
    "grant_calls": ("`allow` grants these calls for one turn.", "`allow` 只在下一轮放行这些操作。"),
    "grant_tools": (
        "`allow` grants these commands, tools and folders for one turn.",
        "`allow` 只在下一轮放行这些命令、工具和文件夹。",
    ),
    "grant_sandbox": (
        "Codex cannot be granted a single command: `allow` lifts its whole sandbox for one turn.",
        "Codex 无法只放行一条命令：`allow` 会在下一轮完全解除它的沙箱。",
    ),
    "untrusted": (
        "{agent} does not work in a folder that you have not trusted in its CLI. Answer `allow` to trust it "
        "for this task, with any hooks and settings in it, or `deny`.",
        "{agent} 不会在你尚未于其 CLI 中信任的文件夹里工作。回答 `allow` 可为这项任务信任该文件夹"
        "（包括其中的钩子和设置），否则回答 `deny`。",
    ),
    "allow": (
        "{tag} The user allows this now:\n{denials}\nDo it and finish the task. {closing}",
        "{tag} 用户现在允许以下操作：\n{denials}\n请执行并完成任务。{closing}",
    ),
    "deny": (
        "{tag} The user does not allow this:\n{denials}\nDo not try it in another way. If the task cannot be "
        "finished without it, it has failed. {closing}",
        "{tag} 用户不允许以下操作：\n{denials}\n不要换别的办法去做。"
        "如果缺了它就无法完成任务，就按失败处理。{closing}",
    ),
    "closing": (
        "Then give your whole result again, with its marker on the last line, and correct the result file if "
        "you wrote one.",
        "然后重新给出完整的结果，最后一行写上标记；如果写过结果文件，也一并更正。",
    ),
}

say = Words(_WORDS).say
