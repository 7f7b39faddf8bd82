"""The emails, arranged by folder for the sidebar."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from renderers.inspection import EmailEntry


@dataclass
class Folder:
    """A folder of the sidebar's tree."""

    path: str = ""
    folders: dict[str, "Folder"] = field(default_factory=dict)
    emails: list[EmailEntry] = field(default_factory=list)

    def walk(self) -> Iterator[EmailEntry]:
        """In the sidebar's order: a folder's own emails, and then its folders."""
        yield from self.emails
        for folder in self.folders.values():
            yield from folder.walk()


def build_tree(emails: Iterable[EmailEntry]) -> Folder:
    root = Folder()
    for email in emails:
        folder = root
        for segment in email.name.split("/")[:-1]:
            folder = folder.folders.setdefault(segment, Folder(f"{folder.path}{segment}/"))
        folder.emails.append(email)
    return root
