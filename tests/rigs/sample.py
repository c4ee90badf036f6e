"""The sample report and its picture. Remake both with `../tests/isolate python -m rigs.sample` in tests/."""

import tempfile
from pathlib import Path

from baton.core.model import Task
from baton.core.transport import ENDED, ERROR
from rigs.browser import chromium
from rigs.puppet import Stage
from rigs.tools import REPO

PRD = "登录以手机验证码为主，密码为次选。\n范围内：验证码登录、记住设备。\n范围外：第三方登录。"
DESIGN = (
    "新增 POST /auth/otp，验证码 5 分钟过期，每个号码每小时最多 5 次。\n会话沿用现有的 cookie，无需迁移。"
)
TESTS = "共 12 条用例，覆盖验证码过期、频率限制和旧密码登录。\n风险：短信通道不可用时没有降级方案。"


def sample_run(folder, design=DESIGN):
    stage = Stage(
        folder,
        Task("prd", "pm", "写出登录改版的需求和范围"),
        Task("design", "architect", "给出登录改版的技术方案"),
        Task("tests", "qa", "根据需求和方案写测试计划", ["prd", "design"]),
        goal="评审登录改版（示例：回复由脚本给出）",
        lang="zh",
    )
    for seconds, name, status, fields in [
        (48, "design", ERROR, {"detail": "HTTP 500 from the model provider"}),
        (64, "prd", ENDED, {"reply": f"{PRD}\n[DONE]"}),
        (55, "design", ENDED, {"reply": f"{design}\n[DONE]"}),
        (73, "tests", ENDED, {"reply": f"{TESTS}\n[DONE]"}),
    ]:
        stage.time += seconds
        stage.show(name, status, **fields)
    return stage.run


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        run, sample = sample_run(Path(scratch)), REPO / "outputs" / "sample"
        sample.mkdir(parents=True, exist_ok=True)
        for name in ("report.md", "report.html"):
            text = (run.folder / name).read_text(encoding="utf-8")
            (sample / name).write_text(text.replace(str(run.folder), "outputs/RUN"), encoding="utf-8")
        with chromium(Path(scratch) / "home") as browser:
            browser.open(sample / "report.html", 860, "light", height=846)
            (REPO / "references" / "report.png").write_bytes(browser.picture())
