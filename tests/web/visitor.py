"""The page without a browser."""

import html
import re

from casewise.web.app import create_app

SUSPICIOUS = {"streaks": "irregular", "veil": "present", "atypia": "severe", "diameter": "12"}
BLAND = {"streaks": "absent", "veil": "absent", "atypia": "none", "diameter": "3", "cell form": ["roundish"]}


def words(response):
    """The text that a reader sees."""
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", response.text)).split())


class Visitor:
    def __init__(self, casebook, hosts=()):
        self.client = create_app(casebook.path, hosts).test_client()
        self._columns = casebook.study.used_columns
        self.reload()

    def reload(self):
        self.hidden = dict(
            re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', self.client.get("/").text)
        )

    def post(self, address, cells=(), **fields):
        controls = {f"column{self._columns.index(name)}": value for name, value in dict(cells).items()}
        return self.client.post(address, data=self.hidden | controls | fields, follow_redirects=True)

    def answer(self, cells):
        return words(self.post("/answer", cells))
