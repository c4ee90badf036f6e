"""A Chinese run hears of a failure in Chinese."""

import re
import string

import pytest

from baton.terminal import words as terminal
from baton.transports.acp import words as acp
from baton.transports.command import words as command


@pytest.mark.parametrize("words", [terminal, acp, command], ids=lambda words: words.__name__)
def test_each_wording_has_a_chinese_one_with_the_same_blanks(words):
    for english, chinese in words._WORDS.values():
        blanks = [
            {part[1] for part in string.Formatter().parse(text) if part[1]} for text in (english, chinese)
        ]
        assert blanks[0] == blanks[1] and re.search("[一-龥]", chinese), english
