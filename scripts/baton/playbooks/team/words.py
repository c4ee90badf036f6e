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
    "fault_uncommitted": ("The work could not be committed: {what}", "改动无法提交：{what}"),
    "fault_conflict": ("It conflicts with other tasks' work in: {what}", "与其他任务的成果有冲突：{what}"),
    "fault_marked": ("Conflict markers are still in: {what}", "这些文件里还有冲突标记：{what}"),
    "fault_dropped": (
        "Settling a conflict has undone these changes. Put them back:\n{what}",
        "解决冲突时丢掉了下列改动，请恢复：\n{what}",
    ),
    "fault_astray": (
        "Commits were made off the task's branch. They are now on {what}. Cherry-pick those that belong to "
        "the task, and say why you leave any other out.",
        "有提交不在任务分支上，现已保存到 {what}。属于本任务的，请 cherry-pick 过来；其余的请说明原因。",
    ),
    "fault_ignored": (
        "Git ignores these files, so the branch lacks them: {what}. If one is source, move it or except "
        "it in .gitignore. Delete what is scratch. If you changed a settings file, undo that, and say what "
        "the user must set.",
        "这些文件被 git 忽略，分支里没有它们：{what}。是源码的，请换个位置，或在 .gitignore 里加上例外；"
        "是临时文件的，请删除；是配置文件的，请撤销改动，并说明用户需要设置什么。",
    ),
    "fault_submodule": (
        "No branch can hold changes inside a submodule: {what}. Undo them, with the submodule back at a "
        "published commit, and make the change in this repository. If that cannot be done, end as blocked.",
        "分支无法保存子模块里的改动：{what}。请撤销这些改动，让子模块回到已发布的提交，改在本仓库里实现。"
        "如果做不到，请以受阻结束。",
    ),
    "fault_stray": (
        "These new files are inside a submodule, so the branch lacks them: {what}. Move or delete them.",
        "这些新文件位于子模块里，分支里没有它们：{what}。请移出子模块，或者删除。",
    ),
    "fault_nested": (
        "No branch can hold a nested repository: {what}. Remove its .git folder, and "
        "`git rm --cached` it if you added it.",
        "分支无法保存嵌套的仓库：{what}。请删除其中的 .git 目录；"
        "如果已经添加过，再用 `git rm --cached` 移除。",
    ),
    "fault_unchanged": (
        "The task's branch has no change. If none is needed, say why and end as blocked.",
        "任务分支上没有任何改动。如果确实不需要改动，请说明原因并以受阻结束。",
    ),
    "fault_tests": (
        "The tests failed on a clean checkout, with the others' work merged in. Full output: {log}\n{what}",
        "合入其他任务的成果后，在干净的检出里测试未通过。完整输出：{log}\n{what}",
    ),
    "joined": ("Merged into {branch} at {commit}.", "已合入 {branch}（{commit}）。"),
    "unopened": ("Its worktree could not be made ready: {error}", "无法准备它的 worktree：{error}"),
    "stalled": ("No sign of progress for {time}.", "{time} 内没有任何进展。"),
    "dropped": ("Dropped by {by}: {reason}", "{by} 放弃了这项任务：{reason}"),
    "answered": ("({by} answers in the user's place) {text}", "（由 {by} 代用户答复）{text}"),
    # News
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
    "night": ("Along the way", "过程记录"),
    "quiet": ("Quiet hours: new work is held.", "现在是安静时段，新任务暂不发出。"),
    "integration": ("Branch {branch} at {commit}: {verdict}.", "分支 {branch}（{commit}）：{verdict}。"),
    "integration_passed": ("the tests pass on a clean checkout", "在干净的检出里测试通过"),
    "integration_failed": ("THE TESTS FAIL on a clean checkout", "在干净的检出里测试未通过"),
    "integration_not_run": ("this commit has not been tested", "这个提交未经测试"),
    "integration_empty": ("Branch {branch} has no accepted work.", "分支 {branch} 里还没有已验收的成果。"),
    "integration_gone": ("There is no branch {branch}.", "分支 {branch} 不存在。"),
    "overruled": ("accepted by you over its checks", "由你越过检查直接验收"),
    "unsaved": ("uncommitted work", "未提交的改动"),
    "clearing": (
        "Unfinished work is still being committed. This report is renewed when that is done.",
        "未完成的改动仍在提交中，完成后本报告会自动更新。",
    ),
    "in_it": ("In it: {task}", "已包含：{task}"),
    "not_in_it": ("Not in it: {task}", "未包含：{task}"),
    "take": ("To take it: {command}", "合并命令：{command}"),
    "taken": ("It has been merged into {branch}.", "它已合入 {branch}。"),
    "kept": (
        "{folder} is kept, as it has the only copy of {files}.",
        "{folder} 已保留，因为只有那里存有 {files}。",
    ),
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
