"""What agents and the user are told of a run's code, in English and Chinese."""

from __future__ import annotations

from baton.base.words import Words

_WORDS = {
    # Why work is sent back
    "fault_uncommitted": ("The work could not be committed: {what}", "改动无法提交：{what}"),
    "fault_conflict": ("It conflicts with other tasks' work in:\n{what}", "与其他任务的成果有冲突：\n{what}"),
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
    "still_dropped": (
        "These changes were undone when a conflict was settled, and the agent has not put them back. "
        "Accept the task if that is right.\n{what}",
        "解决冲突时丢掉了下列改动，退回之后仍未恢复。如果确实不需要它们，请直接验收。\n{what}",
    ),
    # The status and the report
    "joined": ("Merged into {branch} at {commit}.", "已合入 {branch}（{commit}）。"),
    "unopened": ("Its worktree could not be made ready: {error}", "无法准备它的 worktree：{error}"),
    "branch": ("Branch {branch} at {commit}: {verdict}.", "分支 {branch}（{commit}）：{verdict}。"),
    "passed": ("the tests pass on a clean checkout ({passing})", "在干净的检出里测试通过（{passing}）"),
    "failed": ("THE TESTS FAIL on a clean checkout ({failing})", "在干净的检出里测试未通过（{failing}）"),
    "undone": (
        "an earlier task's check NOW FAILS ({failing}), which is right only if it was there to show a bug. "
        "The others pass on a clean checkout ({passing})",
        "先前任务的检查现在未通过（{failing}），只有当它是用来复现 bug 的，这才正常。"
        "其余检查在干净的检出里通过（{passing}）",
    ),
    "not_run": ("this commit has not been tested", "这个提交未经测试"),
    "branch_empty": ("Branch {branch} has no accepted work.", "分支 {branch} 里还没有已验收的成果。"),
    "branch_missing": ("There is no branch {branch}.", "分支 {branch} 不存在。"),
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
    "title": ("Code: {repo}", "代码：{repo}"),
    "one_file": (
        "1 file changed, +{added} −{removed}: {files}",
        "改动 1 个文件，+{added} −{removed}：{files}",
    ),
    "files": (
        "{count} files changed, +{added} −{removed}: {files}",
        "改动 {count} 个文件，+{added} −{removed}：{files}",
    ),
    "conflicts": (
        "{branch} has moved on, and that merge will stop with conflicts in: {files}",
        "{branch} 已有新的提交，合并时这些文件会有冲突：{files}",
    ),
    "in_the_way": (
        "First commit or move your uncommitted changes to these files, or git will refuse: {files}",
        "这些文件有你未提交的改动，请先提交或移走，否则 git 会拒绝合并：{files}",
    ),
    "no_change": ("{task} changed nothing.", "{task} 没有改动代码。"),
    "not_picked": ("not picked", "未被选中"),
    "replaced": (
        "Earlier work on {task} was set aside, and is on {branch}.",
        "{task} 先前的改动已搁置，保存在 {branch}。",
    ),
    "stale": (
        "The branch still has the work for an earlier instruction of {task}, until that task is done again.",
        "{task} 重做完成之前，分支里仍有它按旧指令做的改动。",
    ),
    "astray": (
        "Work that was done off the task's branch is not in it, and is kept on {branches}.",
        "有些改动不在任务分支上，没有合入，已保存到 {branches}。",
    ),
    "output": (
        "Git ignores {files}, so the branch lacks that. Unless a build made it, take it from {folder}.",
        "{files} 被 git 忽略，不在分支里。如果不是构建产物，请到 {folder} 取回。",
    ),
    "touched": (
        "These files of your own checkout {repo} changed during the run, and are not in the branch: {files}",
        "运行期间，你自己的检出 {repo} 里这些文件有变动，这些变动不在分支里：{files}",
    ),
    "uncommitted": (
        "The branch starts from your last commit in {repo}, so it lacks your uncommitted work: {files}",
        "分支从 {repo} 的最近一次提交开始，不包含你未提交的改动：{files}",
    ),
}

say = Words(_WORDS).say
