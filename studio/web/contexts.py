"""The text in the context editor: where it comes from, and saving it as a fixture."""

import json
import re
import secrets
import shutil
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

import yaml

from renderers import Renderer
from renderers.inspection import DEFAULT, Fixture, find_variants, folder_of, parse_context
from studio.drafts import draft_context
from studio.web.files import is_visible
from studio.web.workspace import Workspace


class SaveError(Exception):
    """Nothing was written. The message says why, and what to do."""


@dataclass(frozen=True, slots=True)
class SampleText:
    """A fixture's text as it is on disk, or a draft."""

    #: None for a draft.
    fixture: Fixture | None
    text: str

    @property
    def file(self) -> str:
        """The text's file or, where it has none, a name that tells its format."""
        if self.fixture is None:
            return "draft.json"
        return "sample.yaml" if self.fixture.is_embedded else self.fixture.file

    @property
    def has_own_file(self) -> bool:
        return self.fixture is not None and not self.fixture.is_embedded

    @property
    def digest(self) -> str:
        return digest_of(self.text)

    def parse(self, edited: str | None = None) -> dict[str, Any]:
        return parse_context(self.file, self.text if edited is None else edited)


def digest_of(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:16]


def read_sample(renderer: Renderer, name: str, locale: str, wanted: str | None) -> SampleText:
    """The fixture that is wanted, or else the first, or else a draft."""
    if fixtures := renderer.fixtures(name):
        fixture = next((each for each in fixtures if each.name == wanted), fixtures[0])
        if not fixture.is_embedded:
            return SampleText(fixture, renderer.reader().text(fixture.file))
        # YAML, since it has dates.
        context = renderer.read_fixture(fixture)
        return SampleText(fixture, yaml.safe_dump(context, allow_unicode=True, sort_keys=False))
    provided = {*renderer.config.globals, *renderer.helpers}
    draft = draft_context(renderer.describe(name, locale), provided)
    return SampleText(None, json.dumps(draft, indent=2, ensure_ascii=False) + "\n")


def overwrite_fixture(workspace: Workspace, sample: SampleText, text: str, base: str) -> None:
    """`base` is the digest of the text that the edit began from."""
    sample.parse(text)
    if base != sample.digest or not is_visible(workspace.reader(), sample.file):
        raise SaveError(
            f"{sample.file} has changed on disk since you began. Save under a new name, "
            "or discard your edits."
        )
    path = (workspace.root / sample.file).resolve()
    if path.suffix.lower() != Path(sample.file).suffix.lower():
        raise SaveError(f"{sample.file} is a link to a file that is not a fixture.")
    newline = "\r\n" if b"\r\n" in path.read_bytes() else "\n"
    # By way of a second file, so that a full disk cannot cost the first.
    temporary = path.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        temporary.write_text(text, "utf-8", newline=newline)
        shutil.copymode(path, temporary)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def create_fixture(
    workspace: Workspace, name: str, label: str, sample: SampleText, text: str
) -> Fixture:
    """A new fixture of the email `name`, in the format of the sample that `text` began as."""
    root, renderer = workspace.root, workspace.renderer()
    sample.parse(text)
    if not re.fullmatch(r"\w[\w-]{0,59}", label):
        raise SaveError("Name the fixture with letters, digits and hyphens, such as first-order.")
    if label in (f.name for f in renderer.fixtures(name) if not f.is_embedded):
        raise SaveError(f"{name} already has a fixture called {label}. Choose another name.")
    parts = find_variants(renderer.reader(), name).values()
    if any(folder_of(part.file) == f"{name}/" for part in parts):
        stem = f"{name}/{label}"
    else:
        stem = name if label == DEFAULT else f"{name}.{label}"
    fixture = Fixture(label, stem + Path(sample.file).suffix)
    with (root / fixture.file).open("x", encoding="utf-8", newline="\n") as file:
        file.write(text)
    if fixture not in renderer.fixtures(name):
        (root / fixture.file).unlink()
        raise SaveError(f"{fixture.file} would not belong to {name}. Choose another name.")
    return fixture
