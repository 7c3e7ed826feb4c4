"""The one reading of a reply's Markdown that every platform starts from."""

from markdown_it import MarkdownIt


class _SafeMarkdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """Other schemes can ping (`tg:`, `matrix:`) or run (`javascript:`), so such a link stays text."""
        return url.lower().startswith(("https://", "http://", "mailto:"))


def parser() -> MarkdownIt:
    """HTML stays text, no image is embedded, a line break is kept, and a line like `[a]: b` does not vanish."""
    return _SafeMarkdown("js-default", {"breaks": True}).disable(["image", "reference"])


def units(text: str) -> int:
    """The length in UTF-16 units, which is how the platforms count."""
    return len(text.encode("utf-16-le")) // 2
