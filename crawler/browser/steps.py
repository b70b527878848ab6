"""What is done to a page in Chromium before it is read."""

from playwright.async_api import Error, Locator, Page

from crawler.content.selectors import is_xpath
from crawler.errors import FetchError

ELEMENT_TIMEOUT = 5  # seconds for an element to appear on a start page

BrowserStep = tuple[str, str, str]  # a verb, a selector, and a text or seconds

# A screen at a time, or what loads when it comes into view would be passed over.
_SCROLL = """async () => {
  const page = document.scrollingElement || document.documentElement, end = page.scrollHeight;
  const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  if (end <= innerHeight) return 0;
  for (let top = page.scrollTop, left = 50; top < end && left--; top += innerHeight) {
    scrollTo({ top, behavior: "instant" });
    await frame();
  }
  scrollTo({ top: end, behavior: "instant" });
  await frame();
  await frame();
  return end;
}"""


def located(page: Page, selector: str) -> Locator:
    return page.locator(f"{'xpath' if is_xpath(selector) else 'css'}={selector}")


async def scroll(page: Page) -> int:
    """Scroll to the end, and give the height that the page had. 0 if it fits the window."""
    return int(await page.evaluate(_SCROLL))


async def perform(page: Page, number: int, step: BrowserStep, is_start: bool, seconds: float) -> bool:
    """Carry out a step, and say whether it was done. Only a start page must have the elements that steps name."""
    verb, selector, text = step
    if not selector:
        await (scroll(page) if verb == "scroll" else page.wait_for_timeout(float(text) * 1000))
        return True
    element = located(page, selector).filter(visible=True).first
    if not is_start and (verb != "wait" or number == 1) and not await element.count():
        return False
    timeout = (seconds if verb == "wait" else min(seconds, ELEMENT_TIMEOUT)) * 1000
    try:
        if verb == "click":
            await element.click(timeout=timeout)
        elif verb == "fill" and await element.evaluate("(one) => one.localName", timeout=timeout) == "select":
            await element.select_option(text, timeout=timeout)
        elif verb == "fill":
            await element.fill(text, timeout=timeout)
        elif verb == "scroll":
            await element.scroll_into_view_if_needed(timeout=timeout)
        else:
            await element.wait_for(timeout=timeout)
    except Error:
        # Playwright's own message may quote what was to be filled in.
        raise FetchError("step_failed", f"step {number} failed: {verb} found no usable {selector}") from None
    return True
