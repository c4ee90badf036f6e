"""The sample report and its picture. Remake both with `../tests/isolate python -m rigs.sample` in tests/."""

import tempfile
import time
from pathlib import Path

from baton.base.usage import Usage
from baton.core.store.model import Task
from baton.core.transport import ENDED, ERROR
from rigs.browser import chromium
from rigs.puppet import Puppet, Stage
from rigs.tools import REPO

VOTES = {
    "pm": "验证码登录的转化率更高。\nCHOICE: 验证码",
    "architect": "验证码可以沿用现有的会话。\nCHOICE: 验证码",
    "qa": "短信通道是单点，扫码更稳。\nCHOICE: 扫码",
}
DESIGN = """## 方案
登录以**手机验证码**为主，密码为次选。会话沿用现有的 cookie，无需迁移。

| 接口 | 作用 | 限制 |
|---|---|---|
| `POST /auth/otp` | 发送验证码 | 每个号码每小时 5 次 |
| `POST /auth/login` | 校验并登录 | 验证码 5 分钟过期 |

- 短信通道不可用时，自动切换到密码登录
- 第三方登录不在本期范围内"""


class Counted(Puppet):
    def usage(self, job):
        return Usage(2400, 380, 0, 0.0129)


def sample_run(folder, design=DESIGN, files=None):
    choices, voters = ["验证码", "扫码"], [f"pick.{name}" for name in VOTES]
    stage = Stage(
        folder,
        *(Task(f"pick.{name}", name, "选一种登录方式", group="pick", choices=choices) for name in VOTES),
        Task("design", "architect", "按投票结果写出技术方案", voters, review={"by": "qa"}),
        puppet=Counted(),
        goal="登录改版（示例：回复和用量由脚本给出）",
        lang="zh",
        display_names={"pm": "产品经理", "architect": "架构师", "qa": "测试"},
        start=time.time(),
    )

    def reply(seconds, name, text):
        stage.time += seconds
        stage.show(name, ENDED, reply=f"{text}\n[DONE]")

    stage.time += 20
    stage.show("pick.qa", ERROR, detail="The connection was closed.", exit_status=1)
    for name, vote in VOTES.items():
        reply(10, f"pick.{name}", vote)
    reply(70, "design", "登录改用手机验证码。")
    reply(30, "design.review", "缺少短信通道不可用时的降级方案。\nVERDICT: FAIL")
    for name, data in (files or {}).items():
        (stage.run.artifacts_folder(stage.run.tasks["design"]) / name).write_bytes(data)
    reply(60, "design", design)
    reply(30, "design.review", "降级方案已补上。\nVERDICT: PASS")
    return stage.run


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        run, sample = sample_run(Path(scratch)), REPO / "outputs" / "sample"
        sample.mkdir(parents=True, exist_ok=True)
        for name in ("report.md", "report.html"):
            text = (run.folder / name).read_text(encoding="utf-8")
            (sample / name).write_text(text.replace(str(run.folder), "outputs/RUN"), encoding="utf-8")
        with chromium(Path(scratch) / "home") as browser:
            browser.open(sample / "report.html", 860, "light", height=736)
            (REPO / "references" / "report.png").write_bytes(browser.picture())
