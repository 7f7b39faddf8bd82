"""Gmail's limits, in bytes of UTF-8."""

#: Gmail cuts the HTML off here, and hides the rest behind a link.
GMAIL_CLIP_BYTES = 102 * 1024
#: From here on, longer values or a provider's tracking links can push an email over.
GMAIL_WARN_BYTES = 90 * 1024
#: Of all `<style>` elements together. Gmail drops the one that passes it, and those after it.
GMAIL_STYLE_BYTES = 16 * 1024
