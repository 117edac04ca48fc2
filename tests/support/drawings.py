"""Reads gramian's pictures and reports back, as a reader does."""

import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np


def numbers_in(text):
    return np.array(re.findall(r"-?[\d.]+", text), dtype=float)


def number(text):
    """A figure as the report writes it, such as 1,200 or 12% or −0.5."""
    value = float(text.replace("−", "-").replace(",", "").removesuffix("%"))
    return value / 100 if text.endswith("%") else value


class Picture:
    def __init__(self, root):
        self.root = root
        self.text = " ".join(node.text or "" for node in self.root.iterfind(".//{*}text"))

    @classmethod
    def of_text(cls, svg):
        root = ElementTree.fromstring(svg)
        assert root.tag == "{http://www.w3.org/2000/svg}svg"
        return cls(root)

    @classmethod
    def of_file(cls, path):
        return cls.of_text(Path(path).read_bytes())

    def all(self, name):
        return self.root.findall(f".//*[@class='{name}']")

    def units(self, pixels):
        """Follows the tick marks and their texts."""
        columns = []
        for side, name in enumerate(["x-axis", "y-axis"]):
            [axis] = self.all(name)
            marks = [numbers_in(mark.get("d"))[side] for mark in axis.iterfind("{*}path")]
            values = [number(text.text) for text in axis.findall("{*}text")[:-1]]
            columns.append(np.polyval(np.polyfit(marks, values, 1), pixels[:, side]))
        return np.column_stack(columns)

    def circles(self, name):
        places = [[c.get("cx"), c.get("cy")] for group in self.all(name) for c in group]
        return np.array(places, dtype=float).reshape(-1, 2)

    def vertices(self, name):
        return np.concatenate([numbers_in(p.get("d")) for p in self.all(name)]).reshape(-1, 2)


class Page:
    """A report or a part of one. Its body is read as XML, so any stray markup is an error."""

    def __init__(self, root):
        self.root = root
        self.text = " ".join(" ".join(root.itertext()).split())

    @classmethod
    def of_text(cls, html):
        return cls(ElementTree.fromstring(html[html.index("<body") : html.rindex("</html>")]))

    @classmethod
    def of_file(cls, path):
        return cls.of_text(Path(path).read_text(encoding="utf-8"))

    def all(self, kind):
        return [Page(node) for node in self.root.iter() if kind in node.get("class", "").split()]

    def one(self, kind):
        [part] = self.all(kind)
        return part

    def texts(self, tag):
        return [Page(node).text for node in self.root.iter(tag)]

    @property
    def headline(self):
        return self.one("headline").text

    @property
    def doubts(self):
        return " ".join(part.text for part in self.all("doubts"))

    @property
    def picture(self):
        return Picture(next(self.root.iter("svg")))

    def figure(self, title):
        [figure] = [f for f in self.root.iter("figure") if f.findtext("h4") == title]
        return Page(figure)

    def table(self, kind):
        """From each row's first cell to its others."""
        rows = [Page(row).texts("td") for part in self.all(kind) for row in part.root.iter("tr")]
        return {row[0]: row[1:] for row in rows if row}

    def bars(self):
        """From each label to its figure."""
        values = [number(value.text.split()[0]) for value in self.all("value")]
        return dict(zip([label.text for label in self.all("label")], values, strict=True))
