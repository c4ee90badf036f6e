"""The blueprint: a document for someone who was not in the room."""

from __future__ import annotations

import re
from collections.abc import Iterator

from baton.base.markdown import is_rule
from baton.base.text import inline
from baton.playbooks.room.book import Book, Decision
from baton.playbooks.room.parse import sections
from baton.playbooks.room.parse.entries import (
    BLOCKER,
    REPLACES,
    WOUNDED,
    challenges,
    decision_id,
    decisions,
    mitigation_head,
)
from baton.playbooks.room.parse.lines import LONGEST, bare, labelled, tidy
from baton.playbooks.room.parse.messages import messages
from baton.playbooks.room.session import Session
from baton.playbooks.room.words import say
from baton.replies.markers import handoff_line

REVERSE_ORDER = ("day_one", "gap_map", "critical_path", "cut_list", "killer", "odds")

_ROOM_LINE = re.compile(
    r"(?:NEXT|AFFECTS|COUNTER-PROPOSAL) ?[:：]|\[baton:"
    r"|(?i:verdict|判决|判定|裁决)\W{1,4}(?i:pass|fail|survive|wounded|killed|通过|不通过)"
)
_CHALLENGE_IDS = re.compile(r" ?[(（\[](?:see |per |见)?C-\d{3}(?:[,，、 ]{1,2}C-\d{3}){0,9}[)）\]]")
_SIGN_OFF = re.compile(
    r"let me know|feel free|i hope|hope this|happy to|如有(?:需要|疑问)|如需(?:调整|修改)|以上就是", re.I
)
# Blueprints from the first release have these marks around Baton's two lists.
_RELEASED_RECORD = re.compile(r"<!-- baton: the record -->.*?(?:<!-- baton: end of the record -->|\Z)", re.S)


def write(session: Session) -> None:
    """LEAD's draft, or a reverse session's six outputs, with the decisions and the open risks."""
    if session.is_reverse:
        outputs = session.outputs
        text = "\n\n".join(f"## {session.say(key)}\n\n{outputs[key]}" for key in REVERSE_ORDER)
    else:
        text = session.draft
    text = for_outsiders(without_record(text, session.run.lang), session)
    if not text.startswith("# "):
        title = session.say(
            "reverse_title" if session.is_reverse else "blueprint_title", name=session.room.name
        )
        text = f"# {title}\n\n{text}"
    session.shown = text
    _write(session, text)


def bring_up_to_date(session: Session) -> None:
    """Renew Baton's two lists, and keep whatever the user has changed in the rest."""
    text = without_record(session.room.read_if_sound(session.artifact), session.run.lang)
    if text and not session.is_reverse:
        _write(session, text)
    elif session.is_reverse or not (session.artifact_path).exists():
        write(session)


def _write(session: Session, text: str) -> None:
    book = session.book()
    lists = {"in_force": constraints(book, session.run.lang), "open_risks": list(open_risks(session))}
    for key, lines in lists.items():
        text += f"\n\n## {session.say(key)}\n\n" + (
            "\n".join(f"- {line}" for line in lines) or session.say("none")
        )
    session.room.write(session.artifact, text + "\n")


def without_record(text: str, lang: str) -> str:
    """The document without the two lists that Baton put at its end."""
    titles = (say(lang, "in_force"), say(lang, "open_risks"))
    record = r"(?m)^## {}\n\n(?:[^#\n].*\n)+\n## {}\n\n(?:.+\n?)+".format(*titles)
    return re.sub(record, "", _RELEASED_RECORD.sub("", text)).strip()


def for_outsiders(text: str, session: Session) -> str:
    """The text without what roles say to each other or to Baton, and without a greeting or a sign-off."""
    lines = text.split("\n")
    dropped = {index for message in messages(text) for index in message.lines}
    dropped.update(entry.line for entry in decisions(text, session.names))
    dropped.update(entry.line for entry in challenges(text))
    dropped.update(index for index, line in enumerate(lines) if _is_for_the_room(line))
    titles = [heading.line for heading in sections.headings(text) if heading.level < sections.LABEL]
    start = (
        titles[0] if titles and not sections.find("\n".join(lines[: titles[0]]), sections.BLUEPRINT) else 0
    )
    kept = (line for index, line in enumerate(lines) if index >= start and index not in dropped)
    return _without_leftovers(_CHALLENGE_IDS.sub("", tidy("\n".join(kept))).split("\n"))


def _is_for_the_room(raw: str) -> bool:
    line = bare(raw)
    head = mitigation_head(line)
    answers_a_challenge = head and re.search(r"C-?\d", head[0])
    return bool(
        answers_a_challenge
        or _ROOM_LINE.match(line)
        or labelled(line, BLOCKER)
        or handoff_line(raw[:LONGEST])
    )


def _without_leftovers(lines: list[str]) -> str:
    """Drop the fences, tables and headings that now hold nothing, and a sign-off at the end."""
    text = re.sub(r"(?m)^```\w*\n{1,2}```$|^\|.*\n\|[-:| ]+$(?!\n\|)", "", "\n".join(lines))
    lines = text.split("\n")
    headings = {heading.line: heading.level for heading in sections.headings(text)}
    kept: list[str] = []
    following = 0  # the level of the next heading that is kept, or LABEL after text
    for index, line in reversed(list(enumerate(lines))):
        level = headings.get(index, sections.LABEL)
        is_filler = not line.strip() or is_rule(line)
        if not kept and (is_filler or _SIGN_OFF.match(bare(line))):
            continue
        if level == sections.LABEL or following > level:
            kept.append(line)
            following = following if is_filler else level
    return tidy("\n".join(reversed(kept)))


def constraints(book: Book, lang: str) -> list[str]:
    """Each decision in force with its reason, and with each risk to it that has been provided for."""
    guards: dict[int, list[str]] = {}
    for wound in book.challenges.values():
        if wound.verdict == WOUNDED and wound.mitigation:
            risk, safeguard = _sentence(wound.attack, lang), _sentence(wound.mitigation, lang)
            guards.setdefault(wound.target, []).append(say(lang, "guarded", risk=risk, safeguard=safeguard))
    return [" ".join([_stated(entry, lang), *guards.get(entry.number, ())]) for entry in book.in_force()]


def _stated(decision: Decision, lang: str) -> str:
    said = " — ".join(filter(None, (decision.what.rstrip(".。"), decision.why)))
    return f"**{decision_id(decision.number)}** {_sentence(said, lang)}"


def _sentence(text: str, lang: str) -> str:
    """The text as a sentence. "replaces D003" goes, since the blueprint does not list voided decisions."""
    text = inline(re.sub(r" ?[(（][)）]", "", REPLACES.sub("", text)), 2000).strip(" ,;，；—")
    if not text or text.endswith(tuple(".!?。！？")):
        return text
    return text + say(lang, "stop_mark")


def open_risks(session: Session) -> Iterator[str]:
    run, book = session.run, session.book()
    if session.overruled:
        failed = session.say("overruled", path=session.document(session.tasks("proof")[-1]))
        named = session.say("assumed", text=_sentence(session.assumption, run.lang))
        yield f"{failed} {named}" if session.assumption else failed
    for number in session.left_void:
        yield session.say("left_void", what=_sentence(book.decisions[number].what, run.lang))
    for challenge in book.contradictions():
        yield session.say("contradiction", risk=_sentence(challenge.attack, run.lang))
    for wound in book.wounds():
        yield session.say("unguarded", id=decision_id(wound.target), risk=_sentence(wound.attack, run.lang))
    for attack in session.unlogged:
        yield session.say("unanswered", risk=_sentence(attack, run.lang))
    for text in dict.fromkeys(blocker["text"] for blocker in session.blockers):
        yield session.say("needs_user", text=_sentence(text, run.lang))
