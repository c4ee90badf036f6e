"""What project runs say, in English and Chinese."""

from __future__ import annotations

from baton.base.words import Words

_WORDS = {
    # Goals
    "plan": ("Plan {name}", "规划 {name}"),
    "develop": ("Develop {name}, story by story", "逐个 Story 开发 {name}"),
    "as_asked": ("{goal}: {text}", "{goal}：{text}"),
    "solo": ("Solo work on {name}: {text}", "{name} 的独立开发：{text}"),
    "quick-fix": ("Quick fix in {name}: {text}", "{name} 的快速修复：{text}"),
    "bugfix": ("Tracked bug fix in {name}: {text}", "{name} 的正式修复：{text}"),
    "smoke-test": ("Smoke test of epic {text} in {name}", "{name} 中 Epic {text} 的冒烟测试"),
    "iterate": ("New iteration of {name}", "{name} 的新一轮迭代"),
    "change": ("Change request for {name}: {text}", "{name} 的需求变更：{text}"),
    "document": ("Document {name} as it is", "梳理 {name} 的现状"),
    # Commit messages, in the form that most commit-msg hooks take
    "commit_plan": ("docs: add the project's plans", "docs: 添加项目规划文档"),
    "commit_iterate": ("docs: plan the next iteration", "docs: 规划新一轮迭代"),
    "commit_change": ("docs: revise the plans for a change request", "docs: 按需求变更修订规划文档"),
    "commit_document": ("docs: describe the project as it is", "docs: 记录项目现状"),
    # Why a turn does not count
    "no_documents": (
        "The step is not done until it has written {path}, and it has not.",
        "这一步必须写出 {path} 才算完成，但没有找到它写出的内容。",
    ),
    "bad_target": (
        "{sender} cannot hand off to {to}. Hand off to one of: {roles}.",
        "{sender} 不能交接给 {to}。可以交接给：{roles}。",
    ),
    "no_blocks": (
        "{path} needs 1 to {most} blocks, each a heading such as `## 🎯 HANDOFF TO sm:` with the "
        "instruction below it.",
        "{path} 应有 1 到 {most} 段，每段先写形如 `## 🎯 HANDOFF TO sm:` 的标题，再在下面写指令。",
    ),
    "no_escalation": (
        "A tracked fix has no {to}. Settle the matter yourself, or ask the user about it.",
        "正式修复流程中没有 {to}。请自行解决，或者向用户提问。",
    ),
    "which_story": (
        "It is unclear which story is the bug's. Name its file after its id, and hand off with that id.",
        "无法确定哪个 Story 对应这个缺陷。请用编号给它的文件命名，并在交接指令中写明该编号。",
    ),
    # Questions
    "ask_handoff": (
        "This line of your reply seems to pass the work on, but it cannot be read as a handoff:\n{line}\n"
        "If you meant one, write it now as plain text on a line of its own, in the form "
        "`🎯 HANDOFF TO role: *command arguments`. If not, write `NO HANDOFF`.",
        "你回复里的这一行像是要交接工作，但无法识别为交接指令：\n{line}\n"
        "如果确实要交接，请现在用纯文本单独写一行，格式为 `🎯 HANDOFF TO role: *command arguments`；"
        "否则请写 `NO HANDOFF`。",
    ),
    "unread_handoff": (
        "{role} seems to pass the work on, but has given no handoff that can be read: {line}\n"
        "To accept is to go on without one, which may end the work. To retry is to have the turn done again.",
        "{role} 像是要交接工作，但没有给出可识别的交接指令：{line}\n"
        "接受（accept）即不交接，工作可能就此结束；重试（retry）则重做这一轮。",
    ),
    "ask_verdict": (
        "Your reply lets the work go on, but part of it reads as a failure or a condition. Give your verdict "
        "on a line of its own: `VERDICT: PASS` if the work can go on exactly as it is, or else "
        "`VERDICT: FAIL`.",
        "你的回复放行了这项工作，但其中有内容像是不通过或附带条件。请单独写一行给出判定："
        "工作可以按现状继续，写 `VERDICT: PASS`；否则写 `VERDICT: FAIL`。",
    ),
    "unclear_verdict": (
        "{role} lets the work go on, but its review reads as a failure or a pass on a condition.\n"
        "To accept is to count it as a pass. To retry is to have the review done again.",
        "{role} 放行了这项工作，但评审内容像是不通过或有条件通过。\n"
        "接受（accept）即视为通过；重试（retry）则重新评审。",
    ),
    "plans_failed": (
        "The plans failed po's validation, so nothing has been built on them. Say what to change, and po "
        "corrects them and checks again. To approve is to go on with them as they are.",
        "规划文档没有通过 po 的校验，后续步骤尚未开始。"
        "请说明要怎么改，po 会修改后重新校验；批准则按现状继续。",
    ),
    "hop_limit": (
        "Stopped at the limit of {count} handoffs. Go on, or stop?\n{chain}",
        "交接次数已达上限 {count}。继续，还是停止？\n{chain}",
    ),
    "bouncing": (
        "Story {story} keeps bouncing: {role} has had it {count} times. Say how to go on, or stop.\n{chain}",
        "Story {story} 反复被退回，{role} 已经处理了 {count} 次。请说明如何继续，或者停止。\n{chain}",
    ),
    "still_failing": (
        "The smoke test still fails after {count} fixes. Say how to go on, or stop.\n{chain}",
        "修复 {count} 次后冒烟测试仍未通过。请说明如何继续，或者停止。\n{chain}",
    ),
    # Status
    "warnings": ("Warning", "警告"),
    "not_passed": ("Story {story} has not passed QA ({why}).", "Story {story} 尚未通过 QA（{why}）。"),
    "unreviewed": (
        "marked Done, but qa did not pass it, or the tests did not",
        "状态为 Done，但 qa 没有放行或测试未通过",
    ),
    "no_file": ("it has no file", "没有它的文件"),
    "conflict": ("Sources disagree on story {story}: {sources}", "Story {story} 的状态有分歧：{sources}"),
    "no_run": ("{name}: no run yet", "{name}：还没有运行记录"),
    "tests": ("Tests", "测试"),
    "tests_none": (
        "There is no test command, so a story passes on the roles' word alone. Give one with --test.",
        "没有指定测试命令，Story 是否通过全凭角色自己的说法。可以用 --test 指定。",
    ),
    "tests_pending": ("not run yet: {command}", "尚未运行：{command}"),
    "tests_passed": ("passed when last run: {command}", "最近一次通过：{command}"),
    "tests_failed": ("FAILED when last run: {command}", "最近一次未通过：{command}"),
    "left_failing": ("The test command did not pass when it was last run.", "测试命令最近一次运行没有通过。"),
    "no_stories": ("The relay ended without any story.", "接力已结束，但没有产生任何 Story。"),
    "not_routed": ("The po routed the change to nobody.", "po 没有把这项变更交给任何角色。"),
    "kept": ("Kept from before", "沿用已有文档"),
    "replaced": ("Earlier versions of rewritten documents", "被改写文档的原稿"),
    "brief_changed": (
        "The brief has changed since these plans were written. To plan from it anew, add --again.",
        "规划写成之后，项目简报又有改动。要按新简报重新规划，请加上 --again。",
    ),
    "plans": ("Planning documents", "规划文档"),
    "plans_committed": ("committed as {commit}", "已提交：{commit}"),
    "plans_uncommitted": ("written, but NOT committed: {why}", "已写好，但未能提交：{why}"),
    "smoke": ("Smoke test", "冒烟测试"),
    "epic_passed": (
        "Every story of epic {epic} has passed. Tell me if qa should test the epic end to end.",
        "Epic {epic} 的 Story 已全部通过。需要 qa 做一次端到端的冒烟测试，请告诉我。",
    ),
    "holder": ("Current holder", "当前负责人"),
    "stories": ("Stories", "Story 列表"),
    "handoffs": ("Handoffs", "交接记录"),
    "held": ("not delivered", "未送达"),
    "watch": ("To watch the team", "查看团队窗口"),
    "then": ("To start development, once the user says so", "用户同意后开始开发"),
}


say = Words(_WORDS).say
