"""A worker's `@path` attaches no file from outside the next agent's folder, and code arrives as it is."""

import pytest

from baton.core.work.mentions import defused


@pytest.mark.parametrize(
    "text", ["@/etc/hosts", "见。@~/notes.md", "see @src/../../x#L1", '@"/my files/x"', "@link.", r"@C:\x"]
)
def test_a_mention_that_leads_out_stays_text_unless_the_user_wrote_it(tmp_path, text):
    (tmp_path / "link").symlink_to(tmp_path.parent)
    assert defused(text, tmp_path, "") == text.replace("@", "@\N{WORD JOINER}")
    assert defused(text, tmp_path, f"Read {text}") == text


@pytest.mark.parametrize(
    "text",
    ['@app.route("/x")', 'import a from "@/ui/a"', "npm i @types/node", "@@ -1 +1 @@", "a@b.c @src/a.py"],
)
def test_code_and_mentions_inside_the_folder_are_not_changed(tmp_path, text):
    assert defused(text, tmp_path, "") == defused(text, None, "") == text
