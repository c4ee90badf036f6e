"""Recognising why a model's provider turned an agent down.

A limit, such as a rate limit or an outage, passes by itself, and may say when. An obstacle, such as an empty
balance, stays until a person removes it, so that no retry can help.
"""

from __future__ import annotations

import contextlib
import re
from datetime import datetime, timedelta, timezone, tzinfo
from typing import Literal, NamedTuple

from baton.base.patterns import pattern
from baton.base.text import clip, one_line, printable
from baton.replies import markers

LONGEST_WAIT = 32 * 86400  # a monthly quota; anything later is a misreading
_JUST_PASSED = timedelta(minutes=15)  # "resets 4am", read at 4:01, does not mean tomorrow

_LIMIT = (
    r"\brate.?limit(?:ed|_?error|.?exceeded|.?reached| hit)\b|\btoo many requests\b|\bresource.?exhausted\b"
    r"|[(\"]rate_limit[)\"]|\b(?:is|are|profiles?|models?) (?:all )?in cooldown\b"
    r"|\b(?:hit|reached|exceeded?|exhausted) (?:your|the (?=rate"
    r"|usage))[\w '’-]{0,40}(?:limits?|quota|capacity)\b"
    r"|\b(?:usage|session|weekly|daily|monthly|hour|opus|sonnet).limit.(?:reached|exceeded)\b"
    r"|\bout of (?:extra )?usage\b|(?<!disk )\bquota (?:exceeded|exhausted)\b|\bthrottling(?:exception|\.\w+)"
    r"|请求(?:过于|太)频繁|请求过多|(?:触发|被)限流|(?:速率|频率|并发数?)(?:超限|过高)"
    r"|(?:达到?|超[出过]).{0,20}(?:使用上限|用量上限|速率限制|频率限制|限额)|(?:额度"
    r"|配额)已?(?:用[完尽]|耗尽)"
)
_OUTAGE = (
    r"\boverloaded_error\b|(?:\b(?:is|are|currently|temporarily|529)|^"
    r"|:) ?overloaded\b(?! \w)|\bis at capacity\b"
    r"|\b(?:currently|provider) overloaded\b|\bexperiencing high (?:demand|load)\b"
    r"|\bservice (?:is )?(?:temporarily )?unavailable\b"
    r"|\bbad gateway\b|\bgateway time-?out\b|\bstream disconnected before completion\b"
    r"|\bLLM request timed out\b"
    r"|\bAPI Error\W{1,4}(?:5\d\d\b|.{0,40}(?:connection|unable to connect|ECONN|timed out|fetch failed))"
    r"|(?:服务器?|系统|模型)(?:繁忙|过载|暂时不可用)|负载已饱和"
)
_STATUS = r"\b(?:error|status|code|http)\W{1,4}(?:429|50[234]|529)\b|^\W{0,4}429[: ]"
_PASSES = pattern(f"{_LIMIT}|{_OUTAGE}|{_STATUS}", re.I | re.M)
_NOT_THE_PROVIDERS = pattern(r"(?:context|output token|disk) (?:\w+ )?(?:limit|quota)", re.I)

# `account` is for a provider that does not say whether the balance or the key is at fault.
Cause = Literal["account", "balance", "key", "model"]
_CAUSES: dict[Cause, str] = {
    "account": r"\bauth/billing failure\b"
    r"|\b(?:account|organization) (?:has been|is) (?:disabled|deactivated)\b",
    "balance": r"\binsufficient.(?:\w+ )?(?:quota|balance|credits?)\b"
    r"|\b(?:credit )?balance is (?:too low|insufficient)"
    r"|\b(?:quota exceeded\W+|current quota\W+please )check your plan and billing\b|\bpayment required\b"
    r"|\bbilling.(?:error|issue|hard.limit|not.active)|\(billing\)"
    r"|\b(?:out of|requires more|all available) credits\b"
    r"|\barrearage\b|\bAccountOverdue|\bexceeded_current_quota|\bcredits are depleted\b"
    r"|(?:账[户号])?(?:余额不足|余额已?(?:用[完尽]|耗尽)|已?欠费)|无可用资源包|(?:用户|令牌|账[户号])额度(?:不足|已用尽)",
    "key": r"\b(?:invalid|incorrect|missing|no)[ _](?:x-)?api.?key(?: provided| found)?\b|\bInvalidApiKey\b"
    r"|\b(?:api.?key|(?:oauth|access|refresh) token)\b.{0,60}"
    r"\b(?:invalid|not valid|expired|revoked|disabled)\b"
    r"|\bAPI_KEY_INVALID\b|\bauthentication.?(?:error|fails)\b|\binvalid authentication\b"
    r"|\b401 unauthorized\b|\bplease run /login\b|\bre-authenticate the provider\b"
    r"|(?:密钥|令牌|api.?key) ?已?(?:无效|过期|失效|错误|不正确)|无效的 ?(?:密钥|令牌|api.?key)"
    r"|(?:身份验证|鉴权|认证)失败",
    "model": r"\bunknown model\b|\bmodel.?not.?(?:found|exist)|\bnot_found_error\b.{0,40}\bmodel\b"
    r"|\bmodel\b.{0,80}\b(?:does not exist|may not exist)\b|\bmodels/\S{1,80} is not found\b"
    r"|\bnot a valid model\b|模型.{0,40}不存在|不存在的模型",
}
# Google and Alibaba word their limits for a minute or a day as OpenAI words an empty balance.
_METERED = pattern(r"for metric|retryDelay|ai\.google\.dev|Throttling\.|#token-limit", re.I)
_FROM_A_PROVIDER = pattern(
    r"\bAPI Error\b|\bError code: 4\d\d\b|insufficient_quota|credit balance|plan and billing|x-api-key"
    r"|\b(?:openai|anthropic|litellm|dashscope|deepseek)\b|\(billing\)|auth/billing",
    re.I,
)
# How a notice starts: as an error, addressed to the user, or with the cause as a whole clause.
_NOTICE = pattern(
    r"\W{0,8}(?:(?:API |stream |\w{1,30})?error\b(?: code)? ?[:(\"]|(?:type|code)\":"
    r"|(?:HTTP )?(?:40[1-4]|429|5\d\d)\b(?-i:(?! [a-z]))"
    r"|you(?:['’]ve| have|['’]re| are)? (?:hit|reached|exceeded|exhausted|out of) |exceeded retry limit|您"
    r"|[\w ().-]{1,80} returned a billing error\b|there['’]s an issue with the selected model\b"
    r"|(?:(?:the|claude|AI|API|model|service|selected|is|your|5-|当前|已) ?){0,4}"
    rf"(?:{_LIMIT}|{_OUTAGE}|{'|'.join(_CAUSES.values())})(?: ?[^\w\s]| for | before |$))",
    re.I | re.M,
)

_EPOCH = pattern(r"(?:reached\||resets?_?at\W{1,4})(\d{10})\b", re.I)
_SECONDS = pattern(r"(?:retry.after|resets_in_seconds)\W{1,4}(\d{1,7})(?![\d.]| ?[mhd])", re.I)
_AMOUNT = r"(\d{1,7}(?:\.\d{1,12})?) ?(ms|milli|d|h|m|s|天|小时|分|秒)(?:[a-z]{0,8}(?![a-z])|钟)"
_SPAN = rf"(?:{_AMOUNT}[ ,]{{0,2}}(?:and )?){{1,4}}"
_DELAY = pattern(rf"(?:(?:again|retry|resets?) (?:in|after) ~?|retryDelay\W{{1,6}}){_SPAN}|{_SPAN}后", re.I)
_UNITS = {"ms": 0.001, "milli": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_UNITS.update({"秒": 1, "分": 60, "小时": 3600, "天": 86400})
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_CLOCK = pattern(
    r"(?:resets?|again|regain access|until|将[在于])(?: at| on)? ?"
    rf"(?:(?P<date>\d{{4}}-\d\d-\d\d)(?:T| at | )|(?P<month>{'|'.join(_MONTHS)})[a-z]* "
    r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
    r"(?:,? \d{4})?,? (?:at )?)?(?P<hour>\d\d?)(?=:\d\d"
    r"| ?[ap]m)(?::(?P<minute>\d\d)(?::(?P<second>\d\d)[.\d]*)?)?"
    r" ?(?P<half>[ap]m)? ?\(?(?P<zone>(?:UTC|GMT)?[+-]\d\d?(?::\d\d)?|UTC|GMT|Z\b|[a-z]+(?:/[\w+-]+){1,2})?",
    re.I,
)
_TOO_LONG = (
    r"(?i)(?:prompt|input|conversation) is too long|context.(?:length|window|overflow)"
    r"|input token count.{0,40} exceeds"
)


class Limit(NamedTuple):
    text: str  # the line that says so
    until: float = 0.0  # when it ends, or 0.0 if the text does not say


class Obstacle(NamedTuple):
    cause: Cause
    text: str  # the line that says so


def find(text: str, now: float) -> Limit | None:
    """The limit or outage that an error reports. Of a long text, the start and the end are read."""
    text = printable(clip(text, 8000))
    found = list(_PASSES.finditer(text))
    if not found:
        return None
    latest = text[text.rfind("\n", 0, found[-1].start()) + 1 :]
    if _NOT_THE_PROVIDERS.search(latest) or obstacle(text):
        return None
    until = _reset_time(" ".join(latest.split()), now) or _reset_time(" ".join(text.split()), now)
    return Limit(one_line(latest.partition("\n")[0]), until if now < until < now + LONGEST_WAIT else 0.0)


def obstacle(text: str, is_model: bool = True) -> Obstacle | None:
    """The obstacle that an error reports, unless a limit is reported after it.

    A plain program may fail with "insufficient balance" about something of its own. So unless the agent is
    known to be a model, the error must look like a provider's.
    """
    text = printable(clip(text, 8000))
    if _METERED.search(text):
        return None
    for line in reversed(text.splitlines()):
        cause = next((cause for cause, wording in _CAUSES.items() if re.search(wording, line, re.I)), None)
        if cause and (is_model or _FROM_A_PROVIDER.search(line)):
            return Obstacle(cause, one_line(line))
        if cause or (_PASSES.search(line) and not line.startswith((" ", "\t"))):  # not a field of its JSON
            return None
    return None


def is_notice(reply: str) -> bool:
    """Whether a reply is nothing but a provider's error. Some CLIs print that as the model's words."""
    if len(reply) > 2000 or markers.mentions(reply):
        return False
    reply = printable(reply).strip()
    is_short = len(list(filter(str.strip, reply.splitlines()))) <= 3 or reply.endswith(("}", "]"))
    return is_short and bool(_NOTICE.match(" ".join(reply.split())))


def _reset_time(text: str, now: float) -> float:
    if found := _EPOCH.search(text):
        return float(found[1])
    if found := _DELAY.search(text):
        return now + sum(float(n) * _UNITS[unit] for n, unit in re.findall(_AMOUNT, found[0].lower()))
    if found := _SECONDS.search(text):
        return now + int(found[1])
    if found := _CLOCK.search(text):
        with contextlib.suppress(ValueError, OverflowError, OSError):  # no such day, hour or offset
            return _next_time(found, datetime.fromtimestamp(now, _zone(found["zone"] or ""))).timestamp()
    return 0.0


def _next_time(clock: re.Match[str], now: datetime) -> datetime:
    hour = int(clock["hour"])
    if clock["half"]:
        hour = hour % 12 + (12 if clock["half"].lower() == "pm" else 0)
    time = now.replace(
        hour=hour, minute=int(clock["minute"] or 0), second=int(clock["second"] or 0), microsecond=0
    )
    if clock["date"]:
        return datetime.combine(datetime.fromisoformat(clock["date"]), time.timetz())
    if clock["month"]:
        month = _MONTHS.index(clock["month"].lower()) + 1
        return time.replace(year=now.year + (month < now.month), month=month, day=int(clock["day"]))
    return time + timedelta(days=1) if time < now - _JUST_PASSED else time


def _zone(name: str) -> tzinfo | None:
    """None is this machine's zone, which is the one that a CLI on it prints."""
    if offset := re.fullmatch(r"(?:UTC|GMT|Z)|(?:UTC|GMT)?([+-])(\d+):?(\d*)", name, re.I):
        span = timedelta(hours=int(offset[2] or 0), minutes=int(offset[3] or 0))
        return timezone(-span if offset[1] == "-" else span)
    from zoneinfo import ZoneInfo  # slow to import

    try:
        return ZoneInfo(name) if name else None
    except KeyError:  # Windows has no database of zones
        return None


def is_too_long(error: str) -> bool:
    """Whether a provider's error says that the conversation no longer fits its model."""
    return bool(re.search(_TOO_LONG, error[:2000]))
