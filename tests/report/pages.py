"""Read a report as a browser would."""

import base64
import re
from html.parser import HTMLParser
from xml.etree import ElementTree


class Page(HTMLParser):
    """A report's tags, its words, and the words in its pictures."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.classes, self.text, self.drawn = set(), set(), "", []
        self.feed(path.read_text(encoding="utf-8"))
        self.text = " ".join(self.text.split())
        self.sections = re.findall("<h2>(.*?)</h2>", path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.add(tag)
        self.classes.update(attributes.get("class", "").split())
        assert not any(name == "href" or name.startswith("on") for name in attributes)
        if "src" in attributes:
            kind, picture = attributes["src"].split(",")
            assert kind == "data:image/svg+xml;base64"
            svg = ElementTree.fromstring(base64.b64decode(picture))
            self.drawn += [node.text for node in svg.iterfind(".//{*}text")]

    def handle_data(self, data):
        self.text += data
