"""The manual's pages, parsed as a renderer parses them."""

import re
import shlex
from collections import Counter
from itertools import accumulate
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]


def config_after(config, block):
    return f"{config}\n{block}" if block.startswith("# Add to the config\n") else block


class Page:
    def __init__(self, path, text=None):
        self.path = ROOT / path
        self.name = str(self.path.relative_to(ROOT))
        self.text = self.path.read_text("utf-8") if text is None else text
        self._tokens = MarkdownIt("commonmark").enable("table").parse(self.text)
        self._inline = [child for token in self._tokens for child in token.children or ()]

    def blocks(self, *languages):
        """Each (language, text), in the page's order."""
        fences = [(token.info, token.content) for token in self._tokens if token.type == "fence"]
        return [fence for fence in fences if not languages or fence[0] in languages]

    def configs(self):
        """Each TOML block. One that is marked as an addition comes joined to the config before it."""
        return list(accumulate((text for _, text in self.blocks("toml")), config_after))

    def spans(self):
        return [token.content for token in self._inline if token.type == "code_inline"]

    def code(self):
        return "\n".join([*self.spans(), *(text for _, text in self.blocks())])

    def links(self):
        return [target for token in self._inline if (target := token.attrGet("href") or token.attrGet("src"))]

    def anchors(self):
        """As GitHub makes them."""
        headings = [self._tokens[at + 1] for at, token in enumerate(self._tokens) if token.type == "heading_open"]
        titles = ("".join(child.content for child in heading.children) for heading in headings)
        slugs = Counter(re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles)
        return {f"{slug}-{repeat}" if repeat else slug for slug, count in slugs.items() for repeat in range(count)}


PAGES = [Page("README.md"), *map(Page, sorted((ROOT / "docs").rglob("*.md")))]


def script_of(language, block):
    """A shell block's commands, and the output that a `console` block shows for them."""
    if language == "sh":
        return block, None
    lines = block.splitlines(keepends=True)
    typed = "".join(line[2:] for line in lines if line.startswith("$ "))
    return typed, "".join(line for line in lines if not line.startswith("$ "))


def commands_in(script):
    """The words of each simple command, those inside $(...) included. A redirection's target counts as a word."""
    found = []
    for line in script.replace("\\\n", " ").splitlines():
        for text in [*re.findall(r"\$\((.*?)\)", line), re.sub(r"\$\(.*?\)", "SUBSTITUTED", line)]:
            words = shlex.shlex(text, posix=True, punctuation_chars="|&;")
            words.whitespace_split = True
            found.append([])
            for word in words:
                if word and set(word) <= set("|&;"):
                    found.append([])
                else:
                    found[-1].append(word)
    return [command for command in found if command]
