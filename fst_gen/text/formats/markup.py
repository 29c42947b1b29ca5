"""HTML, and Markdown by way of it: the paragraphs, without code, menus or hidden parts."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from selectolax.lexbor import LexborHTMLParser, LexborNode

from fst_gen.text.layout.lines import ends_sentence
from fst_gen.text.layout.markers import CELL, END, HEADING, PROSE, as_posts, marked

if TYPE_CHECKING:
    from markdown_it.token import Token

_NOT_PROSE = (
    "script, style, template, noscript, svg, math, iframe, object, video, audio, button, select, "
    "textarea, label, rt, rp, del, s, nav, aside, footer, body > header, pre:has(code), [hidden], "
    "[aria-hidden=true], [role=navigation], [role=banner], [role=contentinfo], [role=dialog], "
    '[style*="display:none"], [style*="display: none"], sup:has(a[href*="#"]), '
    'a[href*="#"]:has(sup), '
    '.pagenum, .footnote-backref, .headerlink, a[href^="#footnote-ref"], .mw-editsection'
)
_HEADINGS = "h1, h2, h3, h4, h5, h6, caption, figcaption, summary, th, dt"
_BLOCKS = (
    f"{_HEADINGS}, p, div, li, dd, td, tr, blockquote, pre, section, article, header, hr, ul, ol, "
    "address, center, figure, details"
)
_CHAT_MESSAGES = ".history .message.default .body > .text, .chatlog__markdown-preserve"
# White space in HTML means nothing, so these stand for the breaks that do until it is tidied.
_LINE, _PARAGRAPH = "\x0e", "\x0f"


def prose_of_html(html: str) -> str:
    page = LexborHTMLParser(html)
    for line_break in page.css("br"):
        line_break.insert_before(_LINE)
    if messages := page.css(_CHAT_MESSAGES):  # Telegram's and Discord's exports
        return as_posts(_tidied(message.text()) for message in messages)
    for node in reversed(page.css(_NOT_PROSE)):  # inner ones first
        node.remove()
    for node in page.css("pre"):
        lines = re.sub(r"\n\s*\n", _PARAGRAPH, node.text()).replace("\n", _LINE)
        node.replace_with(_PARAGRAPH + lines + _PARAGRAPH)
    for node in page.css(_BLOCKS):
        node.insert_before(_PARAGRAPH)
        node.insert_after(_PARAGRAPH)
    for node in reversed(page.css(f"{_HEADINGS}, li, td, p")):
        _mark(node)
    content = page.css_first("main, [role=main]") or page.body
    return _tidied(content.text()) if content else ""


def _mark(node: LexborNode) -> None:
    """Say what a block is, if its place in the page tells."""
    if node.tag == "p" and not node.css_first("a"):
        return
    text = node.text().strip(f" \t\n{_LINE}{_PARAGRAPH}")
    first, edge, rest = text.partition(_PARAGRAPH)  # a list item may hold a list
    links = "".join(link.text() for link in node.css("a[href]"))
    if not text:
        return
    if node.tag not in ("li", "td", "p"):
        node.replace_with(marked(HEADING, text))
    elif links.split() == first.split() and not ends_sentence(first) and "/" not in first:
        node.replace_with(marked(HEADING, first) + edge + rest)  # an entry in a menu
    elif node.tag == "td" and END not in text and len(text) < 100 and not ends_sentence(text):
        node.replace_with(marked(CELL, text))
    elif node.tag == "li":
        node.replace_with(PROSE + text)


def _tidied(text: str) -> str:
    text = re.sub(f" ?([{_LINE}{_PARAGRAPH}]) ?", r"\1", " ".join(text.split()))
    paragraphs = (part.strip(_LINE) for part in re.split(f"{_PARAGRAPH}|{_LINE}{{2,}}", text))
    return "\n\n".join(filter(None, paragraphs)).replace(_LINE, "\n")


def prose_of_markdown(text: str) -> str:
    from markdown_it import MarkdownIt
    from mdit_py_plugins.footnote import footnote_plugin
    from mdit_py_plugins.tasklists import tasklists_plugin

    # Front matter is YAML or TOML. Prose may open with a rule too, but then with no key below it.
    text = re.sub(
        r"\A\s*(---|\+\+\+) *\n(?=[\w\"-]+ *[:=]|#)(?s:.*?)\n(\1|\.\.\.) *(\n|\Z)", "", text
    )
    parser = MarkdownIt(options_update={"breaks": True}).enable(["table", "strikethrough"])
    parser.use(footnote_plugin).add_render_rule("html_inline", _inline_tag)
    return prose_of_html(parser.use(tasklists_plugin).render(text))


def _inline_tag(_renderer: object, tokens: Sequence["Token"], index: int, *_: object) -> str:
    """Most tags mean nothing here, and a stray <title> would swallow the rest of the page."""
    tag = tokens[index].content
    return tag if re.match(r"(?i)</?(br|ruby|rt|rp|sup|del)\b", tag) else ""
