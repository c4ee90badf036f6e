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
        # How to answer a question
        "answer_in_words": ("Reply here, and the work goes on.", "在这里回复即可继续。"),
        "answer_one": ("Tell me when to {last}.", "可以{last}时，请告诉我。"),
        "answer_any": ("Tell me to {first}, or to {last}.", "请告诉我是{first}，还是{last}。"),
        "between_options": (", to ", "、"),
        "answer_terminal": (
            "Settle this in the agent's own terminal, and the work goes on.",
            "请在该 agent 的终端里处理，之后任务会自动继续。",
        ),
        "try_again": ("Tell me if you want another try.", "需要重试的话，告诉我即可。"),
        "not_attached": ("Files that could not be attached:", "以下文件无法作为附件发送："),
        "more_files": ("and {count} more, which the report lists", "另有 {count} 个，见报告"),
    }
).say
