"""The checks that need a browser: layout and screenshots."""
