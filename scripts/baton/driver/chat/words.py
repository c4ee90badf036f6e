"""Baton's own words in a chat, in English and Chinese."""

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
        # The headline, where there is no answer to stand first
        "all_done": ("done", "已完成"),
        "partly_done": ("partly done", "部分完成"),
        "not_done": ("not done", "没有做成"),
        "stopped": ("cancelled", "已取消"),
        "needs_you": ("needs you", "需要你处理"),
        "not_summed_up": (
            "The results could not be summed up this time. Here is what each says.",
            "这次没能汇总，以下是各方自己的结论。",
        ),
        # The lines for agents
        "batch": ("{count} done: {shares}", "完成 {count} 项：{shares}"),
        "batch_of_one": ("{shares}: {count} done", "{shares}：完成 {count} 项"),
        "with_findings": ("; {count} flagged", "；其中 {count} 项标出了问题"),
        "above": ("the answer above", "见上"),
        "batch_of_many": ("{count} done, by {agents} agents", "{agents} 位共完成 {count} 项"),
        "alike": ("{count} say alike: {text}", "有 {count} 项结论相同：{text}"),
        "items": ("{count} tasks", "{count} 项"),
        "by": (" ({name})", "（{name}）"),
        "reviewed": ("passed {name}'s review", "{name}评审通过"),
        "revised": ("sent back by {name}, revised, and then passed", "{name}打回后已修改，复审通过"),
        "overruled": ("accepted without passing {name}'s review", "未经{name}评审通过，已按现状接受"),
        "as_before": ("Unchanged: {count} earlier result(s).", "此前的 {count} 项结果不变。"),
        "wrote": ("{name} wrote: {text}", "{name}写道：{text}"),
        "the_summary": ("The summary", "汇总里"),
        "try_again": ("Tell me if you want another try.", "需要重试的话，告诉我即可。"),
        "or_hand_over": (" It can also go to {names}.", "也可以改由{names}来做。"),
        "or": (" or ", "或"),
        "instead_of": ("in place of {names}", "接替{names}"),
        "taken_over": (" ({count} in place of {names})", "（其中 {count} 项接替{names}）"),
        "mend_or_drop": (
            "Once that is put right, tell me to try again. Or tell me to do without it.",
            "处理好后告诉我即可重试；不需要了也请告诉我。",
        ),
        # While the run goes on
        "under_way": (
            "{done} of {total} done after {minutes} minutes",
            "已进行 {minutes} 分钟，{total} 项完成 {done} 项",
        ),
        "still_at_it": ("Still at work: {who}", "还在做：{who}"),
        "agents": ("{count} agents", "{count} 位"),
        "can_mute": ("Tell me if you only want the answer.", "不想收到进度的话，告诉我即可。"),
        "reminder": ("still waits for you", "还在等你答复"),
        "press": ("Or press a button:", "也可以直接点选："),
        "press_for": ("Or press a button ({who}):", "也可以直接点选（{who}）："),
        "old_press": (
            "That question has been settled already, so this press changes nothing.",
            "这个问题已经处理过了，这次点击不会改变任何结果。",
        ),
        # What is left to the document
        "see_document": ("see the document", "详见附件"),
        "too_long": (
            "That is only a part. The whole is in the document.",
            "篇幅较长，这里只是节选，全文见附件。",
        ),
        "more_flags": (
            "{count} more to take note of: see the document.",
            "另有 {count} 条需要注意的事项，见附件。",
        ),
        "more_missing": (
            "{count} more gave no result: see the document",
            "另有 {count} 项没有结果，详见附件",
        ),
        "more_unread": (
            "{count} more, which may have findings too: see the document",
            "另有 {count} 项未列出，其中也可能有问题，详见附件",
        ),
        "more_lines": ("{count} more in the document", "另有 {count} 条，见附件"),
        "more_questions": ("{count} more questions are in the document.", "另有 {count} 个问题，见附件。"),
        "colon": (": ", "："),
        "comma": (", ", "、"),
        "not_attached": ("Files that could not be attached:", "以下文件无法作为附件发送："),
        "more_files": ("and {count} more, which the document lists", "另有 {count} 个，见附件"),
    }
).say
