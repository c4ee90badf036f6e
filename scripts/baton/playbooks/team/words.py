"""What a team's tasks, news and reports say, in English and Chinese."""

from __future__ import annotations

from baton.base.words import Words

_WORDS = {
    "goal": ("Overnight team", "夜间团队"),
    # Tasks
    "pm_plan": ("Plan the project {project} and staff it.", "规划项目 {project}，并安排人手。"),
    "pm_check-in": ("Check in on the project {project}.", "检查项目 {project} 的进展。"),
    "orchestrator_plan": ("Take charge of the team.", "接手整个团队。"),
    "orchestrator_check-in": ("Check in on all the projects.", "检查各个项目的进展。"),
    "not_given": ("(the spec gives none)", "（规格书未给出）"),
    # Why an attempt did not count
    "no_plan": (
        "The project still has no task. Add them with `add`.",
        "项目还没有任何任务，请用 `add` 添加。",
    ),
    "stalled": ("No sign of progress for {time}.", "{time} 内没有任何进展。"),
    "dropped": ("Dropped by {by}: {reason}", "{by} 放弃了这项任务：{reason}"),
    "answered": ("({by} answers in the user's place) {text}", "（由 {by} 代用户答复）{text}"),
    "replacement": (
        "This task was taken from another engineer, whose work is set aside. The reason ({by}): {reason}",
        "{by} 撤换了原先负责这项任务的工程师，其成果已搁置。原因：{reason}",
    ),
    # News
    "relieved": (
        "{task} was taken from {name} and given to {successor}. The reason ({by}): {reason}",
        "{by} 把 {task} 从 {name} 转交给了 {successor}：{reason}",
    ),
    "news": ("{task} ({agent}) is {state}: {text}", "{task}（{agent}）{state}：{text}"),
    "ran_dry": ("{project} has no task left.", "{project} 已没有待办任务。"),
    "said": ("{by} says: {text}", "{by} 留言：{text}"),
    "nudged": ("{name} stalled on {task} and was nudged.", "{name} 在 {task} 上停滞，已催促。"),
    "replaced": (
        "{name} stalled again on {task}, and {successor} took over.",
        "{name} 在 {task} 上再次停滞，已由 {successor} 接手。",
    ),
    "restarted": (
        "{name} broke off on {task} and was started again: {cause}",
        "{name} 在 {task} 上中断，已重新开始：{cause}",
    ),
    "rate_limited": (
        "{task} met a rate limit or an outage and was held for {time}.",
        "{task} 遇到限流或断连，暂缓 {time}。",
    ),
    "moved": ("{name} moved from {source} to {project}.", "{name} 从 {source} 调到了 {project}。"),
    # The tree
    "member_idle": ("idle", "空闲"),
    "member_working": ("working", "工作中"),
    "member_testing": ("waiting for the tests", "等待测试结果"),
    "member_waiting": ("waiting to start", "等待开工"),
    "member_needs_user": ("needs you", "需要你处理"),
    "member_closed": ("closed", "已关闭"),
    "queued": ("tasks waiting: {count}", "排队中的任务：{count}"),
    # The report
    "criteria": ("Deliverables and success criteria", "交付物与成功标准"),
    "evidence_met": ("met, says {by}: {text}", "{by} 认为已达成：{text}"),
    "evidence_unmet": ("NOT MET, says {by}: {text}", "{by} 认为未达成：{text}"),
    "evidence_old": (
        "that was at {commit}, before the last change",
        "这是 {commit} 时的判断，此后分支又有改动",
    ),
    "evidence_task": ("{task} is in the branch ({files})", "{task} 已合入（{files}）"),
    "evidence_task_out": ("{task} is NOT in the branch ({state})", "{task} 未合入（{state}）"),
    "no_evidence": ("no evidence", "没有证据"),
    "pull_request": (
        "To open a pull request instead, which pushes the branch: {command}",
        "如果想改为发起 pull request（会推送分支）：{command}",
    ),
    "pr_changes": ("Changes", "改动"),
    "pr_left_out": ("Not included", "未包含"),
    "pr_tests": ("Tests", "测试"),
    "night": ("Along the way", "过程记录"),
    "quiet": ("Quiet hours: new work is held.", "现在是安静时段，新任务暂不发出。"),
    "overruled": ("accepted by you over its checks", "由你越过检查直接验收"),
    "blocker": ("Blocker: {text}", "阻碍：{text}"),
    "base_same": (
        "{branch} in {repo} is unchanged, at {base}.",
        "{repo} 的 {branch} 没有变动，仍在 {base}。",
    ),
    "base_moved": (
        "{branch} in {repo} has moved from {base} to {head} since the team started.",
        "团队启动后，{repo} 的 {branch} 已从 {base} 变为 {head}。",
    ),
    "tested_with": ("Test command: {command}", "测试命令：{command}"),
    "untested": (
        "The spec has no test command, so nothing was tested.",
        "规格书没有测试命令，所有任务都未经测试。",
    ),
    "tests_passed": ("tests passed at {commit}", "测试通过（{commit}）"),
    "tests_failed": ("tests failed at {commit}", "测试未通过（{commit}）"),
    "tests_not_run": ("not tested", "未测试"),
    "tests_stale": ("changed since that test run", "测试之后又有改动"),
    "merged": ("merged", "已合并"),
    "pushed": ("pushed", "已推送"),
    "commits": ("commits ({count}): {listed}", "{count} 个提交：{listed}"),
    "no_commits": ("no commits", "没有提交"),
    "branch_gone": ("its branch has been deleted", "分支已被删除"),
}


say = Words(_WORDS).say
