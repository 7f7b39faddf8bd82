"""npm's mjml, documents to give it, and a form of HTML in which only what matters differs."""

import json
import random
import re
import subprocess
from functools import cache
from html.parser import HTMLParser

from selectolax.lexbor import LexborHTMLParser

from tests.support import needs

HOME = needs.REPOSITORY / "tests" / "renderers" / "mjml" / "npm"


def npm(sources):
    node = needs.program("node")
    if not (HOME / "node_modules").is_dir():
        needs.missing(f"needs the npm packages: run `npm ci` in {HOME}")
    command = [node, HOME / "oracle.cjs"]
    return json.loads(subprocess.check_output(command, input=json.dumps(sources).encode()))


@cache
def npm_components():
    return npm([])


def outline(html):
    """A line for each node, and for each tag inside a conditional comment."""
    ids = {}
    html = re.sub(r"\b[0-9a-f]{16}\b", lambda id: ids.setdefault(id[0], f"id{len(ids)}"), html)
    # npm leaves an empty <style> for an empty carousel, and scopes only a list's first class.
    html = re.sub(r'<style type="text/css">\s*</style>|(?<=, )\[owa\] ', "", html)
    lines = []

    def visit(node):
        if node.tag == "-text":
            lines.extend(_text(node.text_content, node.parent.tag))
        elif node.tag == "-comment":
            lines.extend(_CommentReader(node.html).lines)
        else:
            lines.append(_start_tag(node.tag, node.attributes))
            for child in node.iter(include_text=True):
                visit(child)
            lines.append(f"</{node.tag}>")

    visit(LexborHTMLParser(html).root)
    return lines


def _text(text, parent):
    text = " ".join(re.split(r"[ \t\r\n]+", text)).strip(" ")
    if parent == "style":
        return re.sub(r" ?([{};:,+!]) ?", r"\1", text).replace(";}", "}").split("}")
    return [text] if text else []


def _start_tag(name, attributes):
    attributes = {key: " ".join((value or "").split()) for key, value in attributes.items()}
    if "style" in attributes:
        pairs = [each.partition(":") for each in attributes["style"].split(";") if each.strip()]
        # Order matters only within a family, such as `padding` before `padding-top`.
        pairs = [(name.strip(), value.strip()) for name, _, value in pairs if "NaN" not in value]
        order = [name for name, _ in pairs]
        for index, name_ in enumerate(order):
            assert not (name_ in ("padding", "border", "background") and any(
                re.fullmatch(rf"{name_}-(top|right|bottom|left|color)", before)
                for before in order[:index]
            )), order  # fmt: skip
        attributes["style"] = sorted(dict(pairs).items())
    return f"<{name} {sorted(attributes.items())}>"


class _CommentReader(HTMLParser):
    def __init__(self, comment):
        super().__init__()
        self.tag = None
        if conditional := re.fullmatch(r"(<!--\[if[^>]*>)(.*)<!\[endif\]-->", comment, re.S):
            self.lines = [conditional[1]]
            self.feed(conditional[2])
            self.close()
        else:
            self.lines = [" ".join(comment.split())]

    def handle_starttag(self, tag, attributes):
        self.tag = tag
        self.lines.append("mso " + _start_tag(tag, dict(attributes)))

    def handle_endtag(self, tag):
        self.tag = None
        self.lines.append(f"mso </{tag}>")

    def handle_data(self, data):
        self.lines += _text(data, self.tag)


WORDS = {
    "background-position": ["top", "left", "bottom right", "center left", "30% 70%", "9px top"],
    "background-position-x": ["left", "right", "25%", "10px"],
    "background-position-y": ["bottom", "center", "12.5%", "10px"],
    "background-size": ["auto", "cover", "contain", "50%", "100px 40px"],
    "font-family": ["Lato, Arial", "'Open Sans', serif", "Georgia"],
    "hamburger": ["hamburger"],
    "mode": ["fluid-height", "fixed-height"],
    "name": ["facebook", "x", "linkedin", "github", "twitter-noshare", "google", "other"],
    "radius": ["4px", "50%", "2px 4px", "0"],
    "border": ["1px solid red", "solid 3px #abc", "none", "0", "2.5px dashed"],
    "(href|url|src|icon)": ["https://example.com/a.png", "https://example.com/?a=1&amp;b=2"],
}
COLOURS = ["#abc", "#102030", "teal", "rgb(1, 2, 3)", "rgba(1,2,3,0.5)", "transparent"]
WRONG = ["10", "middle", "none", "1em", "1px 2px", "auto", "-1px", "#12", "Red", "", "5%", "TRUE"]
CONTENTS = ["Words", "a <b>b</b> &amp; é", "<p>1 < 2<br>", " \n ", "<!--[if mso]>o<![endif]-->x"]
RAWS = ["<!-- note -->", "<mj-raw><p>Terms</p></mj-raw>", "<mj-raw><!-- in raw --></mj-raw>"]
#: npm's validator objects to these, but real emails have them.
MISPLACED = {
    "mj-body": ["mj-text", "mj-column"],
    "mj-wrapper": ["mj-wrapper", "mj-column"],
    "mj-section": ["mj-section", "mj-text", "mj-image"],
    "mj-column": ["mj-section", "mj-column"],
}


class Generator:
    """Random documents, from npm's own tables of components."""

    def __init__(self, seed, wrong=0.0):
        self.random = random.Random(seed)
        self.components = npm_components()
        self.wrong = wrong
        self.density = self.random.choice([0.05, 0.2, 0.5])

    def chance(self, probability):
        return self.random.random() < probability

    def document(self):
        root = self.random.choice(["", ' lang="de" dir="rtl"', ' owa="desktop"'])
        return f"<mjml{root}><!-- top -->{self.head()}\n{self.element('mj-body')}</mjml>"

    def head(self):
        names = self.random.sample(sorted(n for n in self.components if self.is_body(n)), 4)
        defaults = "".join(f"<{name}{self.attributes(name)} />" for name in names)
        parts = [
            f"<mj-attributes><!-- a -->{defaults}</mj-attributes>",
            '<mj-attributes><mj-all font-family="Lato" padding="3px 7px" /></mj-attributes>',
            '<mj-attributes><mj-class name="a" color="#f00" css-class="x" padding="1px 9px">'
            '<mj-text font-size="9px" /></mj-class><mj-class name="b" css-class="y" />'
            "</mj-attributes>",
            '<mj-font name="Lato" href="https://example.com/lato.css" />',
            '<mj-breakpoint width="320px" />',
            "<mj-title>A &amp; B</mj-title>",
            "<mj-preview>Soon</mj-preview>",
            "<mj-style>.x { color: red }</mj-style>",
            '<mj-raw><meta name="a" content="b"></mj-raw>',
            "<!-- in the head -->",
        ]
        self.random.shuffle(parts)
        return f"<mj-head>{''.join(part for part in parts if self.chance(0.4))}</mj-head>"

    def is_body(self, name):
        return name == "mj-body" or any(
            name in each["children"] and name != "mj-raw"
            for parent, each in self.components.items()
            if parent != "mj-head"
        )

    def element(self, name, depth=0):
        if name == "mj-raw":
            return self.random.choice(RAWS)
        allowed = self.components[name]["children"]
        if name in MISPLACED and depth < 4 and self.chance(0.1):
            allowed = allowed + MISPLACED[name]
        inside = ""
        if allowed:
            count = self.random.choice([0, 1, 1, 2, 2, 3, 3, 7 if depth == 1 else 2])
            children = self.random.choices(allowed, k=count or name == "mj-body")
            inside = "\n".join(self.element(child, depth + 1) for child in children)
        elif name == "mj-table":
            inside = "<tr><td>Cell</td></tr>"
        elif re.search("text|title|button|link|social-element", name):
            inside = self.random.choice(CONTENTS)
        attributes = self.attributes(name)
        if self.chance(0.15):
            attributes += self.random.choice([' mj-class="a"', ' mj-class="b a"'])
        if name == "mj-navbar-link" and "href" not in attributes:
            attributes += ' href="/a"'
        if not inside and self.chance(0.5):
            return f"<{name}{attributes} />"
        end = self.random.choice([">", ">", "\n  >"])  # Prettier breaks a line inside a tag.
        return f"<{name}{attributes}{end}{inside}</{name}{end}"

    def attributes(self, name):
        kinds = {**self.components[name]["attributes"], "css-class": "string"}
        written = ""
        for attribute, kind in kinds.items():
            if self.chance(0.5 if attribute in ("width", "gutter", "gap") else self.density):
                value = self.value(attribute, kind)
                if self.chance(self.wrong):
                    attribute += self.random.choice(["", "", "", "x"])
                    value = self.random.choice(WRONG)
                forms = ['{}="{}"', '{} = "{}"']
                forms += ["{}='{}'"] * ("'" not in value)
                forms += ["{}={}"] * bool(re.fullmatch(r"[\w#%.-]+", value))
                written += self.random.choice(" \n") + self.random.choice(forms).format(
                    attribute, value
                )
        return written

    def value(self, attribute, kind):
        choice = self.random.choice
        options = kind.partition("(")[2].partition(")")[0].split(",")
        if kind.startswith("enum"):
            return choice(options)
        if kind.startswith("unit"):
            sizes = ["120", "33.3", "75", "50"] if attribute == "width" else ["5", "12", "7.5"]
            lengths = [unit if unit == "auto" else choice(sizes) + unit for unit in options]
            count = self.random.randint(1, 4) if "{" in kind else 1
            return " ".join(
                choice([*lengths, "0"][: None if count > 1 else -1]) for _ in range(count)
            )
        if kind != "string":
            return choice({"color": COLOURS, "boolean": ["true", "false"]}.get(kind, ["0", "4"]))
        found = (WORDS[key] for key in WORDS if re.search(rf"{key}(-[trbl]\w+)?$", attribute))
        return choice(next(found, ["one", "two words"]))
