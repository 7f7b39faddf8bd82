"""How an email is shown in a browser: by the preview, screenshots, `check` and the review page."""
