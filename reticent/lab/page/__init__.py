"""The front end. The console serves `STATIC` as it is, and `saved.Page` packs it into one file with a replay."""

from pathlib import Path

STATIC = Path(__file__).parent / "static"
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
