"""Telling a verdict from a sentence about one, by the English or Chinese words around a marker.

The lists are closed classes of words (pronouns, negations, modals, prepositions), not wordings. A word listed
needlessly costs one short question, so they lean towards doubt. Only a line's last sentence is read.
"""

from __future__ import annotations

import re

from baton.base.patterns import pattern

_WINDOW = 300  # characters; it keeps the time for a line constant

_SENTENCE_END = pattern(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\.)[.!?][\"'”’)*_]*(?= |$)|[。！？][”’）」]?")
_STATUS_LABEL = pattern(
    r"(?:(?:final|task|overall|my) )?(?:status|result|verdict|outcome|state|task)[*_ ]*[:：]"
    r"|(?:最终|任务|当前|执行|完成)?(?:状态|结果|结论)[*_ ]*[:：]",
    re.I,
)
_DOUBT = pattern(
    r"\b(?:i|we|you|he|she|it|its|they|me|us|them|my|our|your|this|that|these|those|what|which"  # pronouns
    r"|no|not|never|nor|neither|none|nothing|nowhere|cannot|cant|wont|dont|without|unable"
    r"|hardly|instead|rather"
    r"|will|would|shall|should|can|could|may|might|must|going|needs?|wants?|please|let"  # modals
    r"|if|when|once|until|till|unless|before|after|then|only|yet|still|but|so|because|later|soon|next"
    r"|almost|nearly|mostly|partly|partially|half|halfway|maybe|perhaps|probably|pending|remain\w*|todo)\b"
    r"|n['’]t\b|[我你您他她它这那不没未无非别勿莫会将能应该需须要请才再等待还尚仍若差离距但]"
    r"|可以|如果|一旦|只有|之后|以后|然后|稍后|[成完过束好]后|几乎|基本|部分|一半|接近|暂|正在",
    re.I,
)
_DANGLING = r"\b(?:with|using|as|the|and|or|nor)|(?<![可所])以|[写加附标打]上|写下|标记为|标为|或者?"
_ENDS_DANGLING = pattern(rf"(?:{_DANGLING})$")
_ENDS_IN_VERB = pattern(r"\b(?:not|be|is|write|say|says|print|emit|append|reply|respond|marker)$")
_NEEDS_OBJECT = pattern(
    rf"(?:{_DANGLING}|\b(?:of|to|for|from|at|by|on|in|into|towards?|about|than|like|near|via|per|versus|vs\.?"
    r"|is|are|was|were|be|been|being|said|wrote|printed|sent|got|saw|withheld"
    r"|marker|token|tag|line|word|string|sentinel|e\.g\.|i\.e\."
    r"|(?:print|echo|output|emit|send|add|append|put|typ|us|mark|report|return|claim|declar|signal|expect"
    r"|await|reach|receiv|say|writ|reply|respond|mean|see|show|contain|miss|omit|skip|withhold|consider|call"
    r"|approach|requir|giv|post)(?:e|e?s|p?t?ing)?"
    r"|(?:mark|expect|receiv|return|omitt|skipp|consider|labell?|tagg)ed)"
    r"|(?<!已)(?<!已经)(?:写|说|回复|输出|打印|发送|返回|标记|标注|报告|给出|收到|宣布)"
    r"|[是为到成算和与即就]|(?<![可作应适好够通启禁])用|[\"'“‘「『(（/=~:：,，、→>|])(?<!完成)(?<!生成)$",
    re.I,
)
# Verbs are an open class. So what reads as prose, or is Chinese, must also report something as past.
_PROSE = pattern(
    r"^(?:the|an?|too|very|\w+ing$)\b|\bto [a-z]+$|\b(?:is|are|was|were|ha(?:s|ve|d))\b|[一-鿿]", re.I
)
_REPORTS = pattern(
    r"^(?:\w+ed|built|wrote|sent|ran)\b|\b(?:is|are|was|were|been) \w+(?:ed|en|t)$|^\S+ \w+(?:ed|en) to \w+$"
    r"|\b(?:ok|done|ready|complete|completed|finished|passed|succeeded|successful|successfully|green)$"
    r"|\d|已|完成|完毕|成功|通过|可用|[好完了]$",
    re.I,
)
_STEP = pattern(r"\b(?:step|phase|stage|part) \d|第.{1,3}[步阶部]|步骤", re.I)
_FRACTION = pattern(r"\b(\d{1,9}) ?(?:/|of) ?(?!\1\b)\d|\b\d\d?%")
_PREDICATE = pattern(
    r"(?:is|was|would|will|means|or|and|if|when|marker|does|isn't|applies|only|should)\b"
    r"|[/是或和表只]|用于|标记"
)

_BACKGROUND = pattern(r"\bbackground\b|后台", re.I)
_RUNNING = pattern(
    r"(?:\b(?:is|are|am)|['’](?:s|m|re))(?: still| now)? (?:running|going|working|continuing)\b"
    r"|\b(?:continues|goes on|still (?:running|runs))\b|[正仍还]在后台|后台(?:继续|.{0,6}[行理建]中)",
    re.I,
)
_PROMISE = pattern(
    r"\b(?:I|we|results?)(?:['’]ll| will)\b[^.\n]{0,120}\b(?:when|once|after|as soon as)\b"
    r"|\b(?:when|once|after|as soon as)\b[^.\n]{0,120}\b(?:I|we)(?:['’]ll| will)\b"
    r"|\bwill (?:report|write|reply|update|follow up|check back)\b|\bwaiting (?:for|on) (?:it|the)\b"
    r"|(?:完成?|结束|好)[了之以]?[后再就].{0,12}(?:写|汇报|回复|通知|告诉|更新|报告|反馈)|稍后|请稍[等候]",
    re.I,
)
_SERVICE = pattern(r"\b(?:server|daemon|service|watcher|app)s?\b|服务|守护", re.I)


def ends_sentence(words: str) -> bool:
    """Whether a marker after these words stands by itself: they end in a full stop, or in a status label."""
    sentence = _last_sentence(words)
    return not sentence or is_status_label(sentence)


def is_status_label(words: str) -> bool:
    return len(words) < 40 and bool(_STATUS_LABEL.fullmatch(words.strip("*_ ")))


def is_log_line(words: str, full_stop: bool) -> bool:
    """Whether a marker after these words tags them. A full stop after it hints that it ends a sentence."""
    sentence = _last_sentence(words)
    if full_stop and not sentence.endswith("ed"):
        return False
    if sentence.endswith(("/", '"', "'")) and re.search(r"\w/$|([\"']).+\1$", sentence):
        sentence += "x"  # a folder, or a quotation that is closed
    if _PROSE.search(sentence) and not _REPORTS.search(sentence):
        return False
    return not any(pattern.search(sentence) for pattern in (_DOUBT, _NEEDS_OBJECT, _STEP, _FRACTION))


def introduces(line: str) -> bool:
    """Whether a line leads on to a marker below it, as "I will end with:" does."""
    sentence = _last_sentence(line.rstrip(" *_"))
    if is_status_label(sentence):
        return False
    if sentence.endswith((":", "：")):
        return bool(_DOUBT.search(sentence) or _NEEDS_OBJECT.search(sentence[:-1].rstrip()))
    return bool(
        _ENDS_DANGLING.search(sentence) or (_ENDS_IN_VERB.search(sentence) and _DOUBT.search(sentence))
    )


def continues_sentence(words: str) -> bool:
    """Whether the marker before these words is their subject, as in "[FAILED] is for errors"."""
    return bool(_PREDICATE.match(words))


def promises_more(text: str) -> bool:
    """Whether a job is said to go on in the background. A server that was left running is not one."""
    if not _BACKGROUND.search(text):
        return False
    if _PROMISE.search(text):
        return True
    sentences = filter(_BACKGROUND.search, _SENTENCE_END.split(text))
    return any(_RUNNING.search(sentence) and not _SERVICE.search(sentence) for sentence in sentences)


def _last_sentence(words: str) -> str:
    return _SENTENCE_END.split(words[-_WINDOW:])[-1].strip()
