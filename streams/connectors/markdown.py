"""The one reading of a reply's Markdown that every platform starts from.

Models write formulas, paths and patterns outside code, where CommonMark would eat their signs: `24*60*60` would become
`246060`. So a sign counts as markup only where a person would take it for that, and stays text when in doubt.
"""

import re
from collections.abc import Callable

from markdown_it import MarkdownIt, rules_block
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline, emphasis, strikethrough

BlockRule = Callable[[StateBlock, int, int, bool], bool]
InlineRule = Callable[[StateInline, bool], bool]

_UNSPACED = r"\u2e80-\ud7af\uff00-\uffef"  # Chinese, Japanese and Korean put bold inside a run of letters
_BEFORE = r"""\s(\["'«“„‘¿¡—–*_~"""
_AFTER = r"""\s)\]"'»”’“.,;:!?…—–*_~"""
# For each length of a run of signs: where it may open a span, and where it may close one.
_SINGLE = (
    re.compile(rf"""(?<![^{_BEFORE}，。：])[*_](?=[^\W\d_]|[*_`"«“\[]|\([^\W\d_]{{2}}|[^\w\s!-~])"""),
    re.compile(rf"""(?<=[^\s(\[/\\^=+_-])[*_](?![^{_AFTER}，。：])(?![.*_]\w)"""),
)
_DOUBLE = (
    re.compile(rf"(?<![^{_BEFORE}{_UNSPACED}/-])(?:\*\*\*?|~~)(?![\s*)]|/\*)"),
    re.compile(rf"(?<=[^\s/(])(?:\*\*\*?|~~)(?![^{_AFTER}{_UNSPACED}/-])"),
)
_ESCAPE = re.compile(r"(?<![:\\¯])\\[*_`](?!\.\w)")
_OTHER_BACKSLASH = re.compile(r"\\(?![*_`])")
_WORD_CHARS = 200
_NOT_A_LIST = re.compile(r"[-+*] +(?:[*+] |[\d\s.,()=*/+^-]*\d[\s.,()]*$)")  # a crontab line, or a column of a sum
_NOT_A_QUOTE = re.compile(r">(?! |$)|> +[\d=]")  # a comparison, a redirection, Python's prompt
_NOT_A_RULE = re.compile(r"(?:\* +){4}")
_CELL_BORDER = re.compile(r"(?<!\\)\|")


class _SafeMarkdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """Other schemes can ping (`tg:`, `matrix:`) or run (`javascript:`), so such a link stays text."""
        return url.lower().startswith(("https://", "http://", "mailto:"))


def parser() -> MarkdownIt:
    """HTML and its entities stay text, no image is embedded, a line break is kept, and `[a]: b` does not vanish."""
    markdown = _SafeMarkdown("js-default", {"breaks": True}).disable(["image", "reference", "entity", "lheading"])
    markdown.inline.ruler.at("escape", _backslash)
    markdown.inline.ruler.at("emphasis", _at_word_edges(emphasis.tokenize))
    markdown.inline.ruler.at("strikethrough", _at_word_edges(strikethrough.tokenize))
    ends = ["paragraph", "reference", "blockquote"]  # the blocks that each may interrupt, as in the library
    markdown.block.ruler.at("list", _unless(_NOT_A_LIST, rules_block.list_block), {"alt": ends})
    markdown.block.ruler.at("blockquote", _unless(_NOT_A_QUOTE, rules_block.blockquote), {"alt": [*ends, "list"]})
    markdown.block.ruler.at("hr", _unless(_NOT_A_RULE, rules_block.hr), {"alt": [*ends, "list"]})
    markdown.block.ruler.at("table", _even_table, {"alt": ends[:2]})
    return markdown


def units(text: str) -> int:
    """The length in UTF-16 units, which is how the platforms count."""
    return len(text.encode("utf-16-le")) // 2


def _at_word_edges(tokenize: InlineRule) -> InlineRule:
    """Narrows the library's rule. Two underscores never count: they are far more often a name like `__init__`."""

    def rule(state: StateInline, silent: bool) -> bool:
        start, known = state.pos, len(state.delimiters)
        if not tokenize(state, silent):
            return False
        opens, closes = (
            (found := edge.match(state.src, start)) is not None and found.end() == state.pos
            for edge in (_SINGLE if state.pos - start == 1 else _DOUBLE)
        )
        for delimiter in state.delimiters[known:]:
            delimiter.open, delimiter.close = opens, closes
        return True

    return rule


def _backslash(state: StateInline, silent: bool) -> bool:
    """It escapes `*`, `_` and a backtick, unless its word is a path, a pattern or LaTeX. Any other one is text."""
    source, start = state.src, state.pos
    if source[start] != "\\":
        return False
    before, after = source[max(0, start - _WORD_CHARS) : start], source[start : start + _WORD_CHARS]
    word = re.split(r"\s", before)[-1] + after.split(maxsplit=1)[0]
    escapes = bool(_ESCAPE.match(source, start, state.posMax)) and not _OTHER_BACKSLASH.search(word)
    length = 2 if source.startswith(("\\*", "\\_"), start) or escapes else 1
    if not silent:
        state.pending += source[start + escapes : start + length]
    state.pos += length
    return True


def _unless(exception: re.Pattern[str], rule: BlockRule) -> BlockRule:
    def narrowed(state: StateBlock, start: int, end: int, silent: bool) -> bool:
        begins = state.bMarks[start] + state.tShift[start]
        return not exception.match(state.src, begins, state.eMarks[start]) and rule(state, start, end, silent)

    return narrowed


def _even_table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A row with more cells than the heading, as `|x|` gives it, would lose them. Such a table stays text."""
    if not rules_block.table(state, start, end, True):
        return False
    borders = _borders(state, start)
    for line in range(start + 2, end):
        if state.isEmpty(line):
            break
        if _borders(state, line) > borders:
            return False
    return rules_block.table(state, start, end, silent)


def _borders(state: StateBlock, line: int) -> int:
    return len(_CELL_BORDER.findall(state.src, state.bMarks[line], state.eMarks[line]))
