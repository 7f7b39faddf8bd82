"""Regenerate studio/clients/caniemail.json from the npm package `caniemail`.

python scripts/update_caniemail.py               # the latest, through npm
python scripts/update_caniemail.py PACKAGE.tgz   # one that `npm pack` has fetched
"""

import json
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

TABLE_FILE = Path(__file__).parents[1] / "studio" / "clients" / "caniemail.json"
CREDIT = "Can I email (https://www.caniemail.com), by Rémi Parmentier and contributors"

#: How a feature is spelt in an email, where its slug does not tell. See `studio/clients/uses.py`.
NAMES = {
    "css-background-image": "background-image,background url()",
    "css-block-inline-size": "block-size,inline-size",
    "css-border-inline-block": "border-inline,border-block",
    "css-border-radius": "border-radius,border-top-left-radius,border-top-right-radius,"
    "border-bottom-left-radius,border-bottom-right-radius",
    "css-column-count": "column-count,columns",
    "css-column-layout-properties": "column-width,column-rule,column-span,column-fill",
    "css-conic-gradient": "conic-gradient(),repeating-conic-gradient()",
    "css-display-flex": "display: flex,display: inline-flex",
    "css-display-grid": "display: grid,display: inline-grid",
    "css-display-none": "display: none",
    "css-gap": "gap,row-gap,column-gap",
    "css-important": "!important",
    "css-intrinsic-size": "fit-content,min-content,max-content",
    "css-left-right-top-bottom": "top,right,bottom,left",
    "css-linear-gradient": "linear-gradient(),repeating-linear-gradient()",
    "css-margin-inline-block": "margin-inline,margin-block",
    "css-modern-color": "oklch(),oklab(),lch(),lab()",
    "css-nesting": "CSS nesting",
    "css-padding-inline-block": "padding-inline,padding-block",
    "css-radial-gradient": "radial-gradient(),repeating-radial-gradient()",
    "css-rgb": "rgb()",
    "css-rgba": "rgba()",
    "css-selector-adjacent-sibling": "the + combinator",
    "css-selector-attribute": "an attribute selector",
    "css-selector-chaining": "a chain of classes",
    "css-selector-child": "the > combinator",
    "css-selector-general-sibling": "the ~ combinator",
    "css-selector-universal": "the * selector",
    "css-unit-calc": "calc()",
    "css-unit-initial": "initial",
    "css-variables": "var()",
    "html-background": "the background attribute",
    "html-button-reset": '<button type="reset">',
    "html-button-submit": "<button>",
    "html-hidden": "the hidden attribute",
    "html-meta-color-scheme": '<meta name="color-scheme">',
    "html-popover": "the popover attribute",
    "html-semantics": "<article>,<aside>,<details>,<figcaption>,<figure>,<footer>,<header>,<main>,"
    "<mark>,<nav>,<section>,<summary>,<time>",
    "html-srcset": "the srcset attribute",
    "html-svg": "<svg>",
    "image-base64": "a data: image",
    "image-heif": "a .heif image,a .heic image",
    "image-tiff": "a .tiff image,a .tif image",
}
NAMES_BY_SLUG = {
    "css-at-media-(.+)": r"@media (\1)",
    "css-at-(.+)": r"@\1",
    "css-pseudo-class-(.+)": r":\1",
    "css-pseudo-element-(.+)": r"::\1",
    "css-function-(.+)": r"\1()",
    "css-unit-(.+)": r"the \1 unit",
    "css-(?!selector-|comments|inline-size)(.+)": r"\1",
    "html-input-(.+)": r'<input type="\1">',
    "image-(.+)": r"a .\1 image",
}

#: Notes on partial support that state a rule, and when the feature is then lost: `on` or
#: `unless_on` some elements, where its text is `matching`, or on an element `holding` another.
#: `{}` stands for the words that the note quotes in the pattern's group.
NOTES = {
    r"^Not supported on (`<.*) elements?": {"on": "{}"},
    r"^Only (?:works|supported) on (?:the )?(`<\w+>`) (?:elements?|tag)": {"unless_on": "{}"},
    r"^Only supported on table cells": {"unless_on": "td|th"},
    r"^Not supported inside the `<body>`": {"on": "body"},
    r"^Not supported inline": {"on": ".+"},
    r"^Does not work when applied directly to an `<img>`": {"on": "img"},
    r"^Does not inherit onto nested `<table>`": {"holding": "table"},
    r"^Only supports `display:none`": {"matching": r"^(?!none$)"},
    r"^Negative values are not supported": {"matching": r"(?<![^\s(])-[\d.]*[1-9]"},
    r"^(?:Flow-relative values )?((?:`<?[\w -]+>?`[, and&]*)+)(?:values? )?(?:is|are) not supp": {
        "matching": r"(?<![a-z-])(?:{})(?![\w-])"
    },
    r"^Supports `.* but not +(`.*)": {"matching": r"^(?:{})$"},
    r"^Only (`<\w+>`) is supported": {"matching": r"^(?!(?:{})$)"},
    r"^Whitespace syntax is not supported": {"matching": r"rgba?\([^,()]*\)"},
    r"^Does not render Base 64 gif": {"matching": "^data:image/gif"},
    r"^Does not support height based media": {"matching": "height"},
    r"^(?:Does not support nested media|Nested media queries are removed)": {
        "matching": "@media.*@media"
    },
    r"^Only supports (`screen`.*) based media": {"matching": r"\((?!\s*(?:{})\s*:)|print"},
    r"^Only supported on type selectors": {"matching": r"[.#][\w-]+::?[a-z]"},
    r"^Can not be used with a class selector": {"matching": r"\.[\w-]+\["},
    r"^Only supports `\[attr\]`, ": {"matching": r"\[[^\]=]*[*^$]="},
    r"^Only supports `\[attr=value\]` syntax": {"matching": r"\[(?![\w\s-]+=)"},
    r"^Only supports `\[attr~=value\]` syntax": {"matching": r"\[(?!\s*class\s*~=)"},
}
#: Gmail's app with another provider's account is no platform of its own there, but a note.
OTHER_ACCOUNTS = re.compile(r"(?:Not supported|Doesn't work) with non.(?:Google|Gmail) acc", re.I)


def names_of(row: Any) -> list[str]:
    slug = row["slug"]
    if slug in NAMES:
        return NAMES[slug].split(",")
    for pattern, name in NAMES_BY_SLUG.items():
        if found := re.fullmatch(pattern, slug):
            return [found.expand(name)]
    return re.findall(r"^(<\w+>) element$", row["title"])


def rule_in(note: str) -> dict[str, str] | None:
    note = re.sub(r"^Partial(?: support)?[.:] ", "", note)
    for pattern, rule in NOTES.items():
        if found := re.search(pattern, note):
            quoted = re.findall(r"`<?([\w -]+)>?`", found[1]) if found.groups() else ()
            return {key: text.replace("{}", "|".join(quoted)) for key, text in rule.items()}
    return None


def support_of(row: Any) -> dict[str, Any]:
    """The clients whose newest tested version lacks a feature, or loses it under a note's rule."""
    # Versions run from oldest to newest. A result is y, n, a (partly) or u, with notes' numbers.
    results = {
        f"{family}.{platform}": list(versions.values())[-1]
        for family, platforms in sorted(row["stats"].items())
        for platform, versions in platforms.items()
    }
    results["gmail.no-styles"] = results.get("gmail.android", "u")
    lacking = []
    limited: dict[str, list[str]] = {}
    for client, result in results.items():
        notes = [(row["notes_by_num"] or {}).get(n, "") for n in re.findall(r"#(\d+)", result)]
        if client != "gmail.no-styles":
            notes = [note for note in notes if not OTHER_ACCOUNTS.search(note)]
        # A note that names some values leaves the others working.
        if result[0] == "n" or any(OTHER_ACCOUNTS.search(n) and not rule_in(n) for n in notes):
            lacking.append(client)
        elif result[0] == "a":
            for note in filter(rule_in, notes):
                limited.setdefault(note, []).append(client)
    limits = [{"clients": " ".join(c), "note": n, **(rule_in(n) or {})} for n, c in limited.items()]
    return {"unsupported": " ".join(lacking), "limits": limits}


def trim(data: Any, package: str, licence: str) -> dict[str, Any]:
    """The features that can be seen in an email's HTML, and the clients."""
    names = data["nicenames"]
    clients: dict[str, Any] = {}
    features = {}
    for row in sorted(data["data"], key=lambda row: row["slug"]):
        if spellings := names_of(row):
            tested = row["last_test_date"]
            features[row["slug"]] = {"names": spellings, "tested": tested, **support_of(row)}
        for family, platforms in sorted(row["stats"].items()):
            client = clients.setdefault(family, {"name": names["family"][family], "platforms": {}})
            client["platforms"] |= {each: names["platform"][each] for each in platforms}
    clients["gmail"]["platforms"]["no-styles"] = "no styles"
    return {
        "credit": CREDIT,
        "package": package,
        "updated": data["last_update_date"][:10],
        "licence": licence,
        "clients": clients,
        "features": features,
    }


def table_from(tarball: Path) -> dict[str, Any]:
    with tarfile.open(tarball) as archive:

        def read(name: str) -> str:
            return archive.extractfile(f"package/{name}").read().decode()  # type: ignore[union-attr]

        version = json.loads(read("package.json"))["version"]
        return trim(
            json.loads(read("data/caniemail.json")), f"caniemail@{version}", read("LICENSE")
        )


def fetch(folder: Path) -> Path:
    npm = shutil.which("npm") or sys.exit("npm is not on PATH. Install it, or name a package file")
    subprocess.run([npm, "pack", "caniemail@latest", "--silent"], cwd=folder, check=True)
    return next(folder.glob("*.tgz"))


def main() -> None:
    with TemporaryDirectory() as folder:
        table = table_from(Path(sys.argv[1]) if sys.argv[1:] else fetch(Path(folder)))
    text = json.dumps(table, indent=1, ensure_ascii=False)
    TABLE_FILE.write_text(f"{text}\n", "utf-8", newline="\n")
    print(f"{len(table['features'])} features, as of {table['updated']}, in {TABLE_FILE}")


if __name__ == "__main__":
    main()
