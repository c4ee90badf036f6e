"""What runs and reports say, in English and Chinese."""

from __future__ import annotations


class Words:
    """A table of wordings by key, each in English and then in Chinese. Each playbook has its own."""

    def __init__(self, table: dict[str, tuple[str, str]]) -> None:
        self._table = table

    def say(self, lang: str, key: str, /, **values: object) -> str:
        return self._table[key][lang == "zh"].format(**values)


_WORDS = {
    # States and outcomes
    "waiting": ("waiting", "等待中"),
    "running": ("running", "进行中"),
    "needs_user": ("needs you", "需要你处理"),
    "done": ("done", "已完成"),
    "failed": ("failed", "失败"),
    "partly_done": ("partly done", "部分完成"),
    "rejected": ("not accepted", "未通过"),
    "blocked": ("blocked", "受阻"),
    "skipped": ("skipped", "已跳过"),
    "cancelled": ("cancelled", "已取消"),
    "superseded": ("no longer needed", "已不需要"),
    "unclear": ("unclear ending", "结果不明确"),
    "limited": ("rate limit or outage", "限流或服务中断"),
    "withdrawn": ("withdrawn", "已撤回"),
    # Why
    "disagree": ("The result file and the reply give different markers.", "结果文件和回复里的标记不一致。"),
    "still_unclear": (
        "Asked whether it had finished, the agent gave no clear answer: {answer}",
        "已询问是否完成，agent 仍未明确答复：{answer}",
    ),
    "limit_wait": (
        "Waiting out a rate limit or an outage until {until}, at no cost in attempts: {why}",
        "遇到限流或服务中断，等到 {until} 再试，不计入尝试次数：{why}",
    ),
    "no_balance": (
        "The model's account is out of credit, and needs topping up.",
        "模型账户余额不足，需要先充值。",
    ),
    "bad_key": (
        "The model's API key or login is not valid, and needs renewing.",
        "模型的密钥或登录已失效，需要先更换密钥或重新登录。",
    ),
    "no_account": (
        "The provider turned down the model's account. Check its balance and its key.",
        "模型账户被服务商拒绝，可能是余额不足或密钥失效，需要先检查账户。",
    ),
    "no_such_model": (
        "The provider has no such model, so the model's name needs correcting.",
        "服务商没有这个模型，需要先改正模型名称。",
    ),
    "dropped": ("The user dropped it.", "用户取消了这项任务。"),
    "dropped_with": ("It depends on {task}, which was dropped.", "它依赖的 {task} 已被取消。"),
    "passed_over_with": ("It depends on {task}, which is not needed.", "它依赖的 {task} 不需要执行。"),
    "instruction_changed": (
        "Its instruction, or a result that it builds on, has changed.",
        "任务要求或它依据的结果有了变化。",
    ),
    "consent_added": ("The new tasks are sent once you agree to them.", "你同意后才会发出新增的任务。"),
    "budget": (
        "The budget of {limit} is spent ({spent} so far). Go on with as much again, or cancel?",
        "预算 {limit} 已用完（目前共 {spent}）。再追加一份同样的预算继续，还是取消？",
    ),
    "uncounted": ("The budget cannot count: {agents}", "预算无法统计这些 agent 的用量：{agents}"),
    "ask_uncounted": (
        "The budget cannot count what {agents} will spend, so the cost may go past it. Go ahead, or cancel?",
        "预算统计不到 {agents} 的花费，实际花费可能超出预算。照常开始，还是取消？",
    ),
    "ask_outbound": (
        "The brief for {agent}, which works on another machine, holds a key or a password of this one. "
        "May {agent} see such keys in this run?",
        "发给 {agent} 的任务说明里带有本机的密钥或密码，而它在另一台机器上工作。本次运行中可以让它看到吗？",
    ),
    "over_budget": ("It was stopped, as the budget is spent.", "预算已用完，已让它停下。"),
    "earlier_older": (
        "{task} has no result in the run {failed}, so the older one from {run} is used.",
        "{task} 在 {failed} 这次运行中没有结果，改用更早的 {run} 的结果。",
    ),
    "earlier_missing": (
        "{task} has no result in the run {run}, so this run goes on without it.",
        "{task} 在 {run} 这次运行中没有结果，本次不使用它。",
    ),
    "earlier_none": (
        "No earlier run has a result for {task}, so this run starts without one.",
        "之前的运行中还没有 {task} 的结果，本次从头开始。",
    ),
    # Steering
    "did_add": ("Added: {tasks}", "已新增：{tasks}"),
    "did_amend": ("Changed, and to be done from the start: {tasks}", "已修改，将按新要求从头做：{tasks}"),
    "amend_dependents": (
        "To be done again, as they built on it: {tasks}",
        "这些任务依据旧结果，也将重做：{tasks}",
    ),
    "did_drop": ("Dropped: {tasks}", "已取消：{tasks}"),
    "drop_dependents": ("Dropped too, as they depend on it: {tasks}", "依赖它的任务也一并取消：{tasks}"),
    "old_instruction": (
        "May still be at work on the old instruction, whose result will not count: {agents}",
        "可能仍在按旧要求工作，其结果不会被采用：{agents}",
    ),
    # Gates and votes
    "check_of": ("Check of {task}", "检查 {task}"),
    "review_of": ("Review of {task}", "评审 {task}"),
    "at_check": ("Its check is under way.", "正在检查。"),
    "at_review": ("{by} is reviewing it.", "{by} 正在评审。"),
    "approve": ("The result awaits your approval.", "结果等你批准。"),
    "exit_status": ("Exit status {status}.", "退出码 {status}。"),
    "whole_log": ("The whole output: {paths}", "完整输出：{paths}"),
    "check_is_local": (
        "The check was not run: {agent} works on another machine, and it would test the files on this one.",
        "检查没有运行：{agent} 在另一台机器上工作，而这项检查只能测到本机的文件。",
    ),
    "check_failed": ("The check failed.", "检查未通过。"),
    "review_failed": ("{by} sent it back:", "{by} 打回："),
    "sent_back": ("The user sent it back.", "用户打回了这个结果。"),
    "last_round": ("It has not passed review after {rounds} round(s).", "评审 {rounds} 轮后仍未通过。"),
    "no_verdict": ("{gate} gave no verdict: {why}", "{gate} 没有给出结论：{why}"),
    "ask_verdict": (
        "Also give your verdict on the whole work, alone on one line: `VERDICT: PASS` if it can be used as "
        "it is, or `VERDICT: FAIL` if any part fails or anything must be changed first.",
        "另外，请单独用一行给出对整体的结论：可以原样使用就写 `VERDICT: PASS`；"
        "只要有一项不通过，或有任何地方必须先改，就写 `VERDICT: FAIL`。",
    ),
    "ask_choice": (
        "Also give your choice on a line of its own, as `CHOICE: ` and exactly one of: {choices}",
        "另外，请单独用一行给出你的选择，写成 `CHOICE: ` 加上以下选项之一：{choices}",
    ),
    "no_result": ("The agent stopped without a result.", "agent 已停止，但没有给出结果。"),
    "no_marker": (
        "The agent stopped, but no marker ends its result.",
        "agent 已停止，但结果没有以标记结尾。",
    ),
    "silent": ("No result and no sign of work within {time}.", "{time} 内既没有结果，也没有工作迹象。"),
    "expired": ("Stopped at its deadline of {time}.", "到达时限 {time}，已被终止。"),
    "overdue": (
        "{agent} is still working after {time}. Keep waiting, or cancel?",
        "{agent} 已超过时限 {time}，仍在工作。继续等待，还是取消？",
    ),
    "untaken": (
        "{agent} has not taken up the task within {time}. Keep waiting, or cancel?",
        "{agent} 在 {time} 内没有开始这项任务。继续等待，还是取消？",
    ),
    "upstream": ("It depends on {task}, which did not finish.", "它依赖的 {task} 没有完成。"),
    "forced": ("The user gave up on this attempt.", "用户放弃了这次尝试。"),
    "unstopped": (
        "Baton could not stop {agent}; it may still be working.",
        "未能停止 {agent}，它可能仍在工作。",
    ),
    "late": ("Attempt {number} wrote a good result late.", "第 {number} 次尝试后来写出了完整结果。"),
    "consent": ("Nothing is sent until you agree to this split.", "你同意这个分工后才会发出任务。"),
    "paused": ("The run is paused.", "运行已暂停。"),
    # Reports
    "progress": ("{done} of {total} tasks done", "{total} 项任务完成 {done} 项"),
    "task": ("Task", "任务"),
    "agent": ("Agent", "负责人"),
    "status": ("Status", "状态"),
    "attempts": ("Attempts", "尝试次数"),
    "attempt": ("Attempt {number}", "第 {number} 次"),
    "partial": ("Unfinished result", "未完成的结果"),
    "result_file": ("Result file", "结果文件"),
    "artifacts": ("Files", "产出文件"),
    "note": ("Note", "说明"),
    "questions": ("Waiting for you", "等你处理"),
    "more": ("{count} more in the report", "另有 {count} 项，见报告"),
    "timeline": ("Attempts by agent", "各 agent 的执行时间线"),
    "and_dropped": (", {count} dropped", "，另有 {count} 项已取消"),
    "warnings": ("Take note", "请注意"),
    "in_background": ("its job goes on in the background", "任务仍在后台进行"),
    "being_asked": ("being asked whether it has finished", "正在确认是否完成"),
    "was_asked": ("asked how it ended", "追问过一次"),
    "limited_until": ("a rate limit or an outage, until {until}", "限流或服务中断，等到 {until}"),
    "notify_failed": ("The notify command failed: {why}", "通知命令执行失败：{why}"),
    "output_there": ("Output: {path}", "产出位置：{path}"),
    "output_missing": ("The promised output does not exist: {path}", "约定的产出不存在：{path}"),
    "output_old": (
        "The promised output is from before this result, and was not written for it: {path}",
        "约定的产出是之前就有的，这次没有更新：{path}",
    ),
    "more_artifacts": (
        "{task} made {count} files. The first {listed} are listed; all are in {folder}",
        "{task} 共产出 {count} 个文件，这里只列出前 {listed} 个，全部文件在 {folder}",
    ),
    "output_unchecked": ("Promised output, not checked: {path}", "约定的产出（未核实）：{path}"),
    "voted": ("Vote: ", "选择："),
    "votes": ("Votes", "投票"),
    "wins": ("{choices} wins", "{choices} 胜出"),
    "leads": ("{choices} leads so far", "{choices} 暂时领先"),
    "tie": ("a tie between {choices}", "平票：{choices}"),
    "no_votes": ("no votes", "没有有效票"),
    "abstained": ("abstained", "弃权"),
    "not_voted": ("not voted", "未投票"),
    "gate_check": ("check", "检查"),
    "patch": ("The patch", "补丁"),
    "patch_too_long": (
        "Too long to show here. `git diff` has it.",
        "内容太长，这里不显示，可用 `git diff` 查看。",
    ),
    "gate_tests": ("tests", "测试"),
    "gate_commit": ("commit", "提交"),
    "gate_merge": ("merge", "合并"),
    "gate_review": ("review", "评审"),
    "gate_approve": ("approval", "批准"),
    "gate_ending": ("ending", "结束状态"),
    "user": ("the user", "用户"),
    "passed": ("passed", "通过"),
    "not_passed": ("sent back", "打回"),
    "overruled": ("overruled, and accepted as it is", "不采纳该结论，按现状接受"),
    "cost": ("Cost", "花费"),
    "time": ("Time", "用时"),
    "tokens_input": ("{count:,} tokens in", "输入 {count:,} tokens"),
    "tokens_output": ("{count:,} out", "输出 {count:,}"),
    "tokens_cached": ("{count:,} cached", "缓存 {count:,}"),
    "not_counted": (" (not counted: {agents})", "（未计入：{agents}）"),
    "tool_calls": ("{count} tool call(s)", "调用工具 {count} 次"),
    "no_tool_calls": ("Used no tool, so nothing was looked up", "没有调用任何工具，内容未经查证"),
    "unknown": ("unknown", "未知"),
    "answer": ("Answer", "结论"),
    "flags": ("Findings to act on", "需要注意的发现"),
    "missing": ("What is missing", "未完成的部分"),
    "final_results": ("Results", "详细结果"),
    "earlier_results": ("What they built on", "前置任务的结果"),
    "other_results": ("Other results", "其他结果"),
    "details": ("Attempts and files", "执行记录"),
    "colon": (": ", "："),
}


say = Words(_WORDS).say
