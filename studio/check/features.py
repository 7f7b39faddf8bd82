"""The features whose absence breaks an email, by their slugs at caniemail.com.

What only adds polish, such as rounded corners, shadows and hover effects, is left out on purpose.
"""

import re
from collections.abc import Iterable

from studio.clients.caniemail import Feature

_SLUGS_BY_ADVICE = {
    "Lay it out with a table.": "css-display-flex css-display-grid css-position css-column-count",
    'Use a table, or add align="…".': "css-float",
    "Use an image, or a table.": "css-transform",
    "Set a width and a height.": "css-aspect-ratio",
    "Crop the image itself.": "css-clip-path",
    "Use display: none.": "css-visibility",
    "Use the left, right, top and bottom properties, or width and height.": (
        "css-margin-inline-block css-padding-inline-block css-border-inline-block "
        "css-block-inline-size css-max-block-size css-max-inline-size"
    ),
    "Write the value itself, or use a global.": "css-variables",
    "Give the same property a plain value just before it, as a fallback.": (
        "css-unit-calc css-function-clamp css-function-min css-function-max "
        "css-function-light-dark css-modern-color css-rgba"
    ),
    "Use px.": "css-unit-rem",
    "Add a background-color that the text can be read on.": (
        "css-linear-gradient css-radial-gradient css-background-image"
    ),
    "Put it in the HTML.": "css-pseudo-element-before css-pseudo-element-after",
    "Use an <img> with a PNG file.": "html-svg",
    "Use a still image that links to the video.": "html-video",
    "Link to a page that has it.": (
        "html-audio html-object html-form html-select html-textarea html-dialog"
    ),
    "Use a link styled as a button.": "html-button-submit html-button-reset",
    "Draw the bar with table cells.": "html-meter html-progress",
    "Put the file in the template folder and link to it there, so that it is inlined.": "html-link",
    "Name a local file, or host it.": "image-base64",
    "Use a PNG, JPEG or GIF file.": "image-svg image-webp image-avif",
}
ADVICE = {slug: advice for advice, slugs in _SLUGS_BY_ADVICE.items() for slug in slugs.split()}

#: Some matter only in certain uses. Each matches the start of `property:value`, or of a tag.
_MATTERS_IN = {
    "css-position": r"position:(absolute|fixed)",
    "css-float": r"float:(left|right)",
    "css-transform": r"transform:(?!none)",
    "css-clip-path": r"clip-path:(?!none)",
    "css-visibility": r"visibility:hidden",
    "css-rgba": r"background(-color)?:rgba\(",
    "css-unit-rem": r"font|padding|width|height",
    "css-linear-gradient": r"background",
    "css-radial-gradient": r"background",
    "css-background-image": r".*\burl\(",
    "html-link": r"(?=.*//)(?!.*(font|typekit)).*stylesheet",
}


def essential(features: Iterable[Feature], text: str = "") -> list[Feature]:
    """Those of the features that `text` uses which it cannot do without."""
    return [
        feature
        for feature in dict.fromkeys(features)
        if feature.slug in ADVICE and re.match(_MATTERS_IN.get(feature.slug, ""), text, re.I | re.S)
    ]
