"""Writing a run's report in each of its layouts."""

from __future__ import annotations

from baton.base.files import write_bytes, write_text
from baton.core.playbook import Playbook
from baton.core.store.run import Run
from baton.report.documents import docx, markdown, page, passages
from baton.report.documents.content import gather, without_paths
from baton.report.sharing import document_path, saved_section
from baton.report.status import status_text


def write_report(run: Run, playbook: Playbook) -> None:
    content = gather(run, playbook)
    write_text(run.report_path.with_suffix(".html"), page.render(run, content))
    whole = [*passages.report(run, content), passages.record(run, content)]
    write_text(run.report_path, markdown.render(whole, run.folder))
    # A section may hold a command for the user, which needs its paths. The document is for other people.
    clean = without_paths(run)
    kept = (section for section in content.sections if section not in saved_section(run))
    sections = [(title, list(map(clean, lines))) for title, lines in kept]
    document = docx.render(passages.report(run, content._replace(sections=sections)), run.lang)
    write_bytes(document_path(run), document)
    write_bytes(run.report_path.with_suffix(".docx"), document)


def summarise(run: Run, playbook: Playbook) -> str:
    """For `notify`."""
    return status_text(run, playbook, foot=(), results=True)
