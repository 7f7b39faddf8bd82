"""The project's own images, which a browser is shown in place of the uploaded ones."""

from base64 import b64encode
from collections.abc import Callable
from contextlib import suppress

from renderers import RenderedEmail, TemplateError
from renderers.inspection import IMAGE_TYPES, Reader, folder_of

#: From an image's file and content, the URL at which a document finds it.
ImageAddress = Callable[[str, bytes], str]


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
