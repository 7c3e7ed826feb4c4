"""Headless Chromium, as installed on the system."""

import shutil

import pytest

DESKTOP, PHONE = {"width": 1440, "height": 900}, {"width": 390, "height": 800}

_FAINT_TEXTS = """() => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const paint = (colour) => {
    pen.fillStyle = colour;
    pen.fillRect(0, 0, 1, 1);
  };
  const luminance = () => {
    const linear = (value) => (value <= 10 ? value / 3294.6 : ((value / 255 + 0.055) / 1.055) ** 2.4);
    const [red, green, blue] = [...pen.getImageData(0, 0, 1, 1).data].map(linear);
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  };
  const ancestry = (node) => (node ? [...ancestry(node.parentElement), node] : []);
  const contrast = (node) => {
    ancestry(node).forEach((each) => paint(getComputedStyle(each).backgroundColor));
    const behind = luminance();
    paint(getComputedStyle(node).color);
    return Math.max(luminance() / behind, behind / luminance());
  };
  const hasText = (node) => [...node.childNodes].some((child) => child.nodeType === 3 && child.data.trim());
  const texts = [...document.querySelectorAll("#app *")].filter((node) => hasText(node) && node.checkVisibility());
  return texts.length ? texts.filter((node) => contrast(node) < 4.5).map((node) => node.outerHTML) : ["no text"];
}"""
_IS_WHOLLY_SEEN = """(node) => new Promise((resolve) => new IntersectionObserver(
  ([{ intersectionRatio }]) => resolve(intersectionRatio > 0.99 && node.scrollWidth <= node.clientWidth + 1),
).observe(node))"""


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    assert program, "the page's tests need Chromium on the PATH: apt-get install chromium"
    with sync_playwright() as playwright:
        running = playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])
        yield running
        running.close()


@pytest.fixture
def tab(browser):
    """A tab of a desktop's size. A script's error, or anything that the content policy blocks, fails the test."""
    from playwright.sync_api import expect

    expect.set_options(timeout=60_000)
    context = browser.new_context(viewport=DESKTOP, reduced_motion="reduce")
    context.set_default_timeout(120_000)
    page, problems = context.new_page(), []
    page.on("pageerror", lambda error: problems.append(error.stack))
    page.on("console", lambda said: said.type in ("error", "warning") and problems.append(said.text))
    yield page
    context.close()
    problems = [problem for problem in problems if not problem.startswith("Failed to load resource")]
    assert not problems, problems


def assert_readable(page):
    """In both themes, all text has a contrast of 4.5, and the page does not scroll sideways."""
    for theme in ("dark", "light"):
        page.emulate_media(color_scheme=theme)
        page.wait_for_selector(f"html[data-theme={theme}]")
        assert page.evaluate(_FAINT_TEXTS) == [], theme
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def is_wholly_seen(locator):
    """No edge of the window, and no box around it, cuts the element or its text."""
    return locator.evaluate(_IS_WHOLLY_SEEN)
