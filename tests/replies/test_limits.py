from datetime import datetime, timezone

import pytest

from baton.replies import limits

NOW = datetime(2026, 12, 26, 21, 0, tzinfo=timezone.utc).timestamp()
HOUR = 3600

NOTICES = [
    ("You've hit your session limit · resets 4am (UTC)", 7 * HOUR),
    ("You're out of extra usage · resets 4am (UTC)", 7 * HOUR),
    ("You’ve hit your limit · resets 6:30am (Asia/Shanghai)", 1.5 * HOUR),
    ("You've hit your weekly limit · resets Jan 2, 9pm (UTC)", 7 * 24 * HOUR),
    ("5-hour limit reached ∙ resets 12am (UTC)", 3 * HOUR),
    (f"Claude AI usage limit reached|{int(NOW) + 90}", 90),
    (
        "■ You've hit your usage limit. Upgrade to Pro or try again in 2 days 3 hours 5 minutes.",
        51 * HOUR + 300,
    ),
    ("Rate limit reached for gpt-5 on tokens per min. Please try again in 1m30.5s.", 90.5),
    (
        "✕ [API Error: You have exhausted your capacity on this model. Your quota will reset after 2h0m4s.]",
        7204,
    ),
    ('{"error": {"code": 429, "status": "RESOURCE_EXHAUSTED", "retryDelay": "34s"}}', 34),
    ("HTTP 429 Too Many Requests\nRetry-After: 30", 30),
    ("API Error: 429 已达到 5 小时的使用上限。您的限额将在 2026-12-27 06:00:00+08:00 重置。", HOUR),
    ("429: the provider is in cooldown (rate_limit)", None),
    ("请求过于频繁，请 2 分钟后重试", 120),
    ('API Error: 529 {"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}', None),
    ("API Error: 500 Internal server error", None),
    ("API Error: Connection error.", None),
    ("⚠️ API rate limit reached. Please try again later.", None),
    ("The AI service is temporarily overloaded. Please try again in a moment.", None),
    ("exceeded retry limit, last status: 429 Too Many Requests", None),
    ("stream disconnected before completion: error sending request", None),
    ("服务器繁忙，请稍后再试。", None),
    ("You've hit your limit · resets 8:55pm (UTC)", None),  # five minutes ago
    ("You've hit your limit · resets Feb 31, 99:00 (No/Where)", None),
]


@pytest.mark.parametrize(("text", "wait"), NOTICES)
def test_a_notice_is_found_with_its_reset_time(text, wait):
    expected = limits.Limit(text.partition("\n")[0], NOW + wait if wait else 0.0)
    assert limits.is_notice(text) and limits.find(text, NOW) == expected
    assert limits.find("Reading the brief\n" * 5000 + text, NOW) == expected


def test_a_time_with_no_zone_is_local():
    until = limits.find("You've hit your usage limit. Try again at Dec 29th, 2026 3:45 PM.", NOW).until
    assert datetime.fromtimestamp(until) == datetime(2026, 12, 29, 15, 45)


@pytest.mark.parametrize(
    "text",
    [
        "FAILED tests/test_api.py::test_rate_limit_exceeded - assert 200 == 429",
        "error: call of overloaded 'abs(double)' is ambiguous",
        "OSError: Disk quota exceeded",
        "API Error: 400 prompt is too long",
        "API Error: 401 invalid x-api-key",
        'Error: 429 {"code": "insufficient_quota"}',
        "You have reached your context window limit",
        "curl: (7) Connection refused",
    ],
)
def test_an_error_that_waiting_does_not_cure_is_no_limit(text):
    assert limits.find(text, NOW) is None


@pytest.mark.parametrize(
    "reply",
    [
        "I added a retry for when the API says rate limit exceeded.",
        "Rate limit exceeded errors are now retried with backoff.",
        "429 is what the server sends for too many requests.",
        "接口被限流时现在会自动重试。",
        "Rate limit reached: that is the message users now see.\n[DONE]",
        "Error: 429 Too Many Requests\nThis comes from the proxy.\nRaise its burst.\nThen restart it.",
    ],
)
def test_a_workers_own_words_about_limits_are_no_notice(reply):
    assert not limits.is_notice(reply)


OBSTACLES = [
    ("Quota exceeded. Check your plan and billing details.", "balance"),
    ("Credit balance is too low", "balance"),
    ('Error: 429 {"code": "insufficient_quota"}', "balance"),
    ("API Error: 402 Insufficient Balance", "balance"),
    ("⚠️ deepseek (deepseek-chat) returned a billing error — your API key has run out of credits.", "balance"),
    ('API Error: 429 {"error":{"code":"1113","message":"余额不足或无可用资源包,请充值。"}}', "balance"),
    ("Error code: 400 - {'code': 'Arrearage', 'message': 'Access denied'}", "balance"),
    ("Error: 429 exceeded_current_quota_error: Your account is suspended", "balance"),
    ("您的账户已欠费，请充值后重试。", "balance"),
    ("Invalid API key · Please run /login", "key"),
    ("API Error: 401 invalid x-api-key", "key"),
    ("[API Error: API key not valid. Please pass a valid API key.]", "key"),
    ("401 Authentication Fails, Your api key: ****abcd is invalid", "key"),
    ("Error: OAuth token has expired.", "key"),
    ("API Error: 401 令牌已过期或验证不正确", "key"),
    ("Unknown model: openai/gpt-9", "model"),
    ("Error: 404 The model `gpt-9` does not exist or you do not have access to it.", "model"),
    ("There's an issue with the selected model (opus-9). It may not exist.", "model"),
    ("API Error: 400 模型不存在，请检查模型代码。", "model"),
    ("Error: the API key is temporarily disabled after a provider auth/billing failure.", "account"),
]


@pytest.mark.parametrize(("text", "cause"), OBSTACLES)
def test_an_obstacle_is_told_from_a_limit(text, cause):
    assert limits.is_notice(text)
    assert limits.obstacle(f"429 Too Many Requests, retrying\n{text}") == limits.Obstacle(cause, text)
    assert limits.find(text, NOW) is None


@pytest.mark.parametrize(
    "text",
    [
        *(text for text, _ in NOTICES),
        "You exceeded your current quota, please check your plan and billing details.\n"
        "* Quota exceeded for metric: generate_content_free_tier_requests. Please retry in 34s.",
        "You've hit your usage limit. Purchase more credits or try again at 3:45 PM.",
        "401 Unauthorized, refreshing the token\n429 Too Many Requests",
    ],
)
def test_a_limit_that_passes_is_no_obstacle(text):
    assert limits.obstacle(text) is None and limits.find(text, NOW)


def test_a_plain_programs_own_error_is_no_obstacle():
    assert limits.obstacle("TransferError: insufficient balance", is_model=False) is None
    assert limits.obstacle("openai.APIStatusError: Insufficient Balance", is_model=False).cause == "balance"


@pytest.mark.parametrize(
    "reply", ["余额不足时现在会提示充值。", "Invalid API key errors are now shown to the user."]
)
def test_a_workers_own_words_about_obstacles_are_no_notice(reply):
    assert not limits.is_notice(reply)
