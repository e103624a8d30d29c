"""This module takes the marks of Markdown off a label set that was copied from a page or a chat."""

import re

_FENCE = re.compile(r"(`{3,}|~{3,}) ?\w*")
_RULE = re.compile(r"(?=.*---)[-:| ]+")  # the line under a table's header


def unmarked(lines: list[str]) -> list[str]:
    """Return the lines with any fence or rule left empty, and without the bars around a table."""
    has_table = any("|" in line and _RULE.fullmatch(line) for line in lines)

    def plain(line: str) -> str:
        text = line.strip()
        if _FENCE.fullmatch(text) or _RULE.fullmatch(text):
            return ""
        return text[1:-1] if has_table and text.startswith("|") and text.endswith("|") else line

    return list(map(plain, lines))
