"""Pages that were kept from a walk, shown again on a narrow screen."""

from urllib.parse import urlsplit

from tests.clinic import photo_file

WIDTH = 360
_OVERFLOWING = """(width) => {
  const shown = [...document.body.querySelectorAll("*")].filter((own) => own.checkVisibility());
  const spills = (own) => {
    const style = getComputedStyle(own);
    if (own.closest(".scroll, pre, svg, select, .stacked thead") || own.clientWidth <= 1) return false;
    const box = own.getBoundingClientRect();
    const isCut = own.scrollWidth > own.clientWidth + 1 && !own.matches("input, textarea");
    const mayBeCut = style.overflowX === "auto" || style.textOverflow === "ellipsis";
    return box.right > width + 1 || (isCut && !mayBeCut);
  };
  const found = shown.filter(spills);
  const innermost = found.filter((own) => !found.some((other) => other !== own && own.contains(other)));
  const sideways = document.documentElement.scrollWidth > width ? ["the page scrolls sideways"] : [];
  return [...sideways, ...innermost.map((own) => own.outerHTML.slice(0, 100))];
}"""


def overflowing(page):
    """What passes the screen's edge or its own box, with every fold open. A wide table may scroll."""
    page.evaluate("document.querySelectorAll('details').forEach((own) => (own.open = true))")
    return page.evaluate(_OVERFLOWING, WIDTH)


class Phone:
    """It has no server. Styles and scripts come from the application, and other requests get no reply."""

    def __init__(self, browser, app):
        self._client, self._markup = app.test_client(), ""
        self._tab = browser.new_page(viewport={"width": WIDTH, "height": 740}, has_touch=True)
        self._tab.clock.install()  # so that no page moves on by itself
        self._tab.clock.pause_at("2100-01-01")
        self._tab.route("**/*", self._reply)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._tab.close()

    def _reply(self, route):
        path, kind = urlsplit(route.request.url).path, route.request.resource_type
        if kind == "document":
            route.fulfill(body=self._markup, content_type="text/html; charset=utf-8")
        elif path.startswith("/static/") or kind == "stylesheet":
            with self._client.get(path) as response:
                route.fulfill(body=response.data, content_type=response.content_type)
        elif kind == "image":
            route.fulfill(body=photo_file(1), content_type="image/jpeg")
        else:
            route.abort()

    def show(self, page):
        self._markup = page.markup
        self._tab.goto(f"http://localhost{page.address}")
        return self._tab
