"""The emails, arranged by folder for the sidebar."""

from collections.abc import Collection, Iterable, Iterator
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


def build_tree(emails: Iterable[EmailEntry], pages: Collection[str] = ()) -> Folder:
    """`pages` seem to be no emails, and come last, in a folder of their own."""
    root = Folder()
    for email in sorted(emails, key=lambda email: email.name in pages):
        folder, segments = root, email.name.split("/")[:-1]
        for segment in ["Probably not emails", *segments] if email.name in pages else segments:
            folder = folder.folders.setdefault(segment, Folder(f"{folder.path}{segment}/"))
        folder.emails.append(email)
    return root
