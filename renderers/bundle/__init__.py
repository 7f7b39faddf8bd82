"""One file that production renders from. docs/bundles.md gives the format."""

from renderers.bundle.archive import Bundle, read_bundle, read_manifest, write_bundle
from renderers.bundle.comparison import TriedNeeds, compare
from renderers.bundle.manifest import BundleError, Manifest

__all__ = [
    "Bundle",
    "BundleError",
    "Manifest",
    "TriedNeeds",
    "compare",
    "read_bundle",
    "read_manifest",
    "write_bundle",
]
