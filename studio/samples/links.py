"""What tests and drafts have in place of the links that a worker makes for each recipient."""

SAMPLE_LINKS = {
    "view_in_browser_url": "https://example.com/this-is-a-test/view-in-browser",
    "unsubscribe_url": "https://example.com/this-is-a-test/unsubscribe",
}
