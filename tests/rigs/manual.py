"""Reading the manual's pages."""

import re

from rigs.tools import REPO

PAGES = ["README.md", *sorted(f"references/{path.name}" for path in REPO.glob("references/*.md"))]


def text_of(page):
    return (REPO / page).read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"(?sm)^```{language}\n(.*?)^```$", text_of(page))


def spans(page):
    return re.findall(r"`([^`\n]+)`", re.sub(r"(?sm)^```.*?^```$", "", text_of(page)))
