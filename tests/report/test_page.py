"""report.html in real Chromium."""

import re

import pytest

from rigs.browser import chromium
from rigs.sample import DESIGN, sample_run

pytestmark = pytest.mark.real

MARKUP = '</pre><script>document.title="x"</script><img src="x.png"><h1>假标题</h1> &amp; ' + "W" * 400
IMAGES = "![流程](flow.svg) ![far](http://127.0.0.1:9/a.png) ![outside](../../report.html)"
FILES = {
    "flow.svg": b'<svg xmlns="http://www.w3.org/2000/svg" width="900" height="9"><script>x()</script></svg>'
}
COLOURS = """[...document.querySelectorAll("h1, dt, td, code, .notes, .state, .track a")].map(element => {
    let back = element;
    while (getComputedStyle(back).backgroundColor == "rgba(0, 0, 0, 0)") back = back.parentElement;
    return [getComputedStyle(element).color, getComputedStyle(back).backgroundColor];
})"""
BARS = """[...document.querySelectorAll(".track a")].map(bar => {
    const box = bar.getBoundingClientRect(), track = bar.parentElement.getBoundingClientRect();
    return [box.left, box.right].map(x => Math.round((x - track.left) / track.width * 240));
})"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("home")) as browser:
        yield browser


def luminance(colour):
    parts = [int(part) / 255 for part in re.findall(r"\d+", colour)[:3]]
    linear = [part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in parts]
    return sum(weight * part for weight, part in zip((0.2126, 0.7152, 0.0722), linear))


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("width", [360, 1100])
def test_the_page_is_readable_true_and_inert(browser, tmp_path, width, scheme):
    run = sample_run(tmp_path, design=f"{DESIGN}\n\n{MARKUP}\n\n{IMAGES}", files=FILES)
    browser.open(run.folder / "report.html", width, scheme)
    assert browser.value("document.documentElement.scrollWidth") <= width
    assert browser.value("document.querySelectorAll('.result p')[1].textContent") == MARKUP
    assert browser.value("document.querySelectorAll('script, link, h1, .result a').length") == 1
    assert browser.value("document.querySelectorAll('.result :is(h4, td, li)').length") == 9
    assert browser.value("[...document.images].map(image => [image.alt, image.naturalWidth])") == [
        ["流程", 900]
    ]
    assert browser.value("performance.getEntriesByType('resource').length") == 0
    assert browser.value("document.title").startswith("登录改版")
    assert browser.value(BARS) == [
        [0, 30],
        [0, 40],
        [50, 120],
        [150, 210],
        [0, 20],
        [20, 50],
        [120, 150],
        [210, 240],
    ]
    assert (luminance(browser.value("getComputedStyle(document.body).backgroundColor")) < 0.1) == (
        scheme == "dark"
    )
    for pair in browser.value(COLOURS):
        dark, light = sorted(map(luminance, pair))
        assert (light + 0.05) / (dark + 0.05) >= 4.5, pair
