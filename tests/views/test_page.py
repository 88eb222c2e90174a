import html
import re
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_events.views.page import render

# For each arrow: the marks that it starts and ends on.
ARROW_ENDS = """article => [...article.querySelectorAll('.arrows path')].map(path => {
  const origin = path.ownerSVGElement.getBoundingClientRect();
  return [0, path.getTotalLength()].map(at => {
    const p = path.getPointAtLength(at), x = p.x + origin.left, y = p.y + origin.top;
    const touches = r => r.left <= x && x <= r.right && r.top - 1 <= y && y <= r.bottom + 1;
    return [...article.querySelectorAll('mark')]
      .find(mark => [...mark.getClientRects()].some(touches))?.textContent;
  }).join(' ');
}).sort()"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def show(browser, tmp_path):
    """Open HTML from a file, offline. Any error, and any request for another file, is a failure."""
    tab, faults, path = browser.new_page(offline=True), [], tmp_path / "page.html"
    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("console", lambda message: faults.append(message.text))
    tab.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))

    def open_page(page):
        path.write_text(page, encoding="utf-8")
        tab.goto(path.as_uri())
        return tab

    yield open_page
    tab.close()
    assert not faults


def arrows(article):
    article.scroll_into_view_if_needed()
    article.locator(".arrows path").first.wait_for(state="attached")
    article.evaluate("() => new Promise(r => requestAnimationFrame(() => setTimeout(r, 50)))")
    return article.evaluate(ARROW_ENDS)


@st.composite
def marked_records(draw):
    text = draw(st.text("ab<&\"' 地😀", min_size=2, max_size=30))
    places = st.sets(st.integers(0, len(text)), min_size=2, max_size=2).map(sorted)
    cuts = sorted(draw(st.sets(st.integers(0, len(text)), max_size=6)))
    return {
        "text": text,
        "sentences": [
            {"start": start, "end": end, "labels": ["T"], "evidence": {"T": draw(places)}}
            for start, end in zip(cuts[::2], cuts[1::2], strict=False)
        ],
        "events": [{"start": a, "end": b} for a, b in draw(st.lists(places, max_size=4))],
    }


@settings(max_examples=60, derandomize=True, deadline=None)
@given(marked_records())
def test_all_text_shows_once_however_marks_overlap(record):
    def letters(markup):
        return html.unescape(re.sub("<[^>]*>", "", "".join(markup))).replace(" ", "")

    page = render(record)
    assert letters(re.findall("<p dir.*?</p>", page, re.S)) == record["text"].replace(" ", "")
    marks = re.findall(r'<mark data-events="([\d ]*)"[^>]*>(.*?)</mark>', page, re.S)
    for number, (start, end) in enumerate(
        sorted({(e["start"], e["end"]) for e in record["events"]})
    ):
        marked = letters(words for events, words in marks if str(number) in events.split())
        assert marked == record["text"][start:end].replace(" ", "")


def test_types_evidence_and_arguments_show(show, storm):
    tab = show(render(storm))
    types = [" ".join(text.split()) for text in tab.locator(".types").all_text_contents()]
    assert types == ["Storm 0.90 Flood 0.80", "", "Escaping 0.70"]
    assert "".join(tab.locator("article u").all_text_contents()) == "The storm"
    assert "subject: People" in tab.locator("article mark").last.get_attribute("title")


def test_arrows_run_from_cause_to_effect_at_any_width(show, storm, chinese):
    backwards = storm | {
        "links": [{"cause": "e3", "effect": "e1"}, {"cause": "e2", "effect": "e1"}]
    }
    tab = show(render([storm, backwards, chinese]))
    for width in 1200, 340:
        tab.set_viewport_size({"width": width, "height": 900})
        assert [arrows(article) for article in tab.locator("article").all()] == [
            ["flood fled", "storm flood"],
            ["fled storm", "flood storm"],
            ["倒塌 撤离", "地震 倒塌"],
        ]
        assert tab.evaluate("document.documentElement.scrollWidth") <= width
    assert (
        tab.locator(".arrows .undirected").count() == tab.locator(".edge.undirected").count() == 1
    )


def test_pointing_at_an_event_picks_out_its_links(show, storm):
    tab = show(render(storm))
    arrows(tab.locator("article"))
    tab.locator("article mark").last.hover()
    assert tab.locator("mark.on").all_text_contents() == ["flood", "fled"]
    assert tab.locator(".arrows .on").count() == 1


def test_a_thousand_reports_can_be_narrowed(show, storm, chinese):
    tab = show(render([*(storm | {"id": f"r{i}"} for i in range(999)), chinese]))
    shown = tab.locator("article:not([hidden]) h3")
    assert tab.locator(".arrows path").count() < 100
    tab.locator('[data-node="撤离"]').click()
    assert shown.all_text_contents() == ["#1000"]
    assert arrows(tab.locator("article").last) == ["倒塌 撤离", "地震 倒塌"]
    tab.locator("#graph summary").click()
    tab.locator('tr[data-cause="Storm"]').click()
    assert tab.locator("output").text_content() == "999 of 1000 reports"
    tab.locator("nav button").click()
    tab.locator("nav input").fill("R998")
    assert shown.all_text_contents() == ["r998"]


def test_text_stays_text(show, made_of):
    string = "\"'></title></script><img src=x onerror=alert(1)>{{7*7}}&amp;"
    tab = show(render([made_of(string)] * 2, lang=string))
    assert (tab.locator("img").count(), tab.locator("script").count()) == (0, 1)
    assert tab.locator("article p").first.text_content() == f"{string} x"
    assert tab.locator("h3").first.text_content() == string
    tab.locator(".node").first.click()
    assert tab.locator("output").text_content() == "2 of 2 reports"


def test_a_notebook_shows_the_page_in_a_frame_of_its_height(show, storm):
    tab = show("<meta charset=utf-8>" + render(storm)._repr_html_())
    frame = tab.frame_locator("iframe")
    assert arrows(frame.locator("article")) == ["flood fled", "storm flood"]
    heights = [
        part.bounding_box()["height"] for part in (tab.locator("iframe"), frame.locator("body"))
    ]
    assert heights[0] == pytest.approx(heights[1], abs=4)
