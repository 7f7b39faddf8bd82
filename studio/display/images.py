"""The project's own images, which a browser is shown in place of the uploaded ones."""

import re
from base64 import b64encode
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import unquote

from renderers import RenderedEmail, TemplateError
from renderers.inspection import IMAGE_TYPES, Reader, folder_of
from studio.project.folder import Project

#: From an image's file and content, the URL at which a document finds it.
ImageAddress = Callable[[str, bytes], str]

_IMAGE_PLACE = r"""(?:(?<=src=['"])|(?<=url\()|(?<=url\(['"])|(?<=background=")|(?<=&quot;))"""


@dataclass(frozen=True, slots=True)
class LocalImages:
    """The folder's images, and an application's static ones."""

    project: Project
    reader: Reader
    #: The config's `asset_base_url`.
    uploads: str | None

    def read(self, file: str, in_folder: bool = True) -> bytes | None:
        """`file` is a name in the folder, or else a URL's path without its first slash."""
        if image_type(file):
            with suppress(TemplateError, OSError):
                if in_folder and is_visible(self.reader, file):
                    return self.reader.data(file)
                if static := self.project.static_file(f"/{file}"):
                    return static.read_bytes()
        return None

    def put_into(self, html: str, address: ImageAddress) -> str:
        """For uploaded images, for paths such as /logo.png, and for static files on any host."""

        def local(found: re.Match[str]) -> str:
            data = self.read(file := unquote(found["path"]), in_folder=not found["host"])
            return found[0] if data is None else address(file, data)

        uploads = re.escape((self.uploads or "").rstrip("/") or "\0")
        start = rf"(?:{uploads}|(?P<host>(?:https?:)?//[\w.:-]++))?"
        return re.sub(
            rf"{_IMAGE_PLACE}{start}/(?P<path>[\w./%~@+-]++)(?:\?[\w=.-]*+)?", local, html
        )


def is_visible(reader: Reader, file: str) -> bool:
    """Whether the renderer lists the file, which rules out dotfiles and all outside the root."""
    with suppress(TemplateError):
        return any(name.file == file for name in reader.listing(folder_of(file)).files)
    return False


def image_type(file: str) -> str | None:
    return IMAGE_TYPES.get(file.rpartition(".")[2].lower())


def with_attached_images(html: str, email: RenderedEmail, address: ImageAddress) -> str:
    for image in email.images:
        html = html.replace(f"cid:{image.content_id}", address(image.file, image.data))
    return html


def data_url(file: str, data: bytes) -> str:
    return f"data:{image_type(file)};base64,{b64encode(data).decode()}"
