"""What a script job tells the user. No model words these, so they are written for a person."""

from __future__ import annotations

from baton.base.words import Words

say = Words(
    {
        "job_failed": (
            "Baton lost track of the work. Ask me to check on it.",
            "Baton 跟踪任务时出错，请让我查看进度。",
        ),
        "refused": ("OpenClaw refused to send this task: {reason}", "OpenClaw 拒绝发送这项任务：{reason}"),
        "no_tool": ("a scheduled job may not use that tool.", "定时任务无权使用这个工具。"),
        "no_driver": (
            "Baton could not start the workers. To go on, run this in a terminal:\n{command}",
            "Baton 无法启动执行任务的程序。要继续，请在终端运行：\n{command}",
        ),
        # How to answer each kind of question
        **dict.fromkeys(
            ("answer_blocked", "answer_playbook"),
            ("Reply here, and the work goes on.", "在这里回复即可继续。"),
        ),
        **dict.fromkeys(
            ("answer_refused", "answer_held"),
            ("Tell me to try again, or to drop it.", "请告诉我是重试，还是放弃这项任务。"),
        ),
        **dict.fromkeys(
            ("answer_unclear", "answer_review", "answer_gate"),
            (
                "Tell me to take it as it is, to try again, or to drop it.",
                "请告诉我是就此接受、重试，还是放弃这项任务。",
            ),
        ),
        "answer_approve": ("Approve it, or tell me what must change.", "请批准，或告诉我需要修改什么。"),
        "answer_budget": ("Tell me to go on, or to stop.", "请告诉我是继续，还是停止。"),
        "answer_overdue": (
            "Tell me to wait, to start it again, or to drop it.",
            "请告诉我是继续等待、重新开始，还是放弃这项任务。",
        ),
        "answer_permission": ("Tell me to allow it once, or to deny it.", "请告诉我是允许这一次，还是拒绝。"),
        "answer_terminal": (
            "Settle this in the agent's own terminal, and the work goes on.",
            "请在该 agent 的终端里处理，之后任务会自动继续。",
        ),
        "try_again": ("Tell me if you want another try.", "需要重试的话，告诉我即可。"),
        "not_attached": ("Files that could not be attached:", "以下文件无法作为附件发送："),
        "more_files": ("and {count} more, which the report lists", "另有 {count} 个，见报告"),
    }
).say
