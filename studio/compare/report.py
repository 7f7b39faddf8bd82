"""In the command's process: the results of every other, as one report."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from renderers.inspection import DEFAULT

#: From the best to the worst. An email has the worst that any of its renders had.
STATUSES = ("never rendered", "same", "different", "refused")
MOST_FIXTURES = 5


@dataclass
class Report:
    statuses: dict[str, str] = field(default_factory=dict)
    #: By email, how often each of its files was rendered.
    renders: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    causes: dict[object, dict[str, Any]] = field(default_factory=dict)
    offers: defaultdict[str, list[dict[str, Any]]] = field(
        default_factory=lambda: defaultdict(list)
    )

    def read(self, folder: Path) -> None:
        for file in sorted(folder.glob("*.jsonl")):
            with file.open("rb") as lines:
                for line in lines:
                    with suppress(json.JSONDecodeError):  # Its process was killed as it wrote.
                        self._add(json.loads(line))

    def _add(self, result: dict[str, Any]) -> None:
        for name in result.get("emails", ()):
            self.statuses.setdefault(name, STATUSES[0])
        if offer := result.get("fixture"):
            self.offers[offer["email"]].append(offer)
        found = {
            (result["file"], each["kind"], each.pop("cause")): {"file": result["file"], **each}
            for each in result.get("differences", ())
        }
        if refusal := result.get("refusal"):
            place = (refusal["file"], refusal["line"], refusal["message"].partition(" (")[0])
            found = {place: {"kind": "refused", **refusal, "file": place[0] or result.get("file")}}
        email = result.get("email")
        for key, example in found.items():
            cause = self.causes.setdefault(key, {**example, "renders": 0, "emails": []})
            cause["renders"] += 1
            cause["emails"] = sorted({*cause["emails"], email} - {None})
        if email:
            self.renders[email][result["file"]] += 1
            status = "refused" if refusal else "different" if found else "same"
            self.statuses[email] = max(status, self.statuses.get(email, status), key=STATUSES.index)

    def save_fixtures(self) -> Iterator[Path]:
        """For each email, the few that show the most branches between them."""
        for offers in self.offers.values():
            offers, shown = [one for one in offers if "text" in one], set[str]()
            for _ in range(MOST_FIXTURES):
                best = max(offers, key=lambda one: len({*one["branches"]} - shown), default=None)
                if not best or shown.issuperset(best["branches"]):
                    break
                shown.update(best["branches"])
                for draft, text in best["drafts"].items():
                    with suppress(OSError):
                        # It may have been edited while the command ran.
                        if Path(draft).read_text("utf-8", "replace") == text:
                            Path(draft).unlink()
                path = next(_free_paths(Path(best["path"]), best["taken"]))
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(best["text"], "utf-8")
                yield path


def _free_paths(default: Path, taken: list[str]) -> Iterator[Path]:
    # In an email's own folder, a fixture's label is its whole name.
    start = "" if default.stem == DEFAULT else f"{default.stem}."
    for number in count(1):
        label = DEFAULT if number == 1 else f"case-{number}"
        path = default if number == 1 else default.with_stem(start + label)
        if label not in taken and not any(path.with_suffix(s).exists() for s in (".json", ".yaml")):
            yield path
