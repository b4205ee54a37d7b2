from dataclasses import dataclass, field

import webencodings

from labeling.errors import Refusal

FORMATS = ("csv", "text", "json")
QUOTES = ("csv", "text")
SEPARATORS = {"tab": "\t", "comma": ",", "semicolon": ";", "pipe": "|"}
NO_COLUMN = "none"


@dataclass(frozen=True)
class Options:
    """What a person can say about a file where it is ambiguous. Whatever is left empty is read off the file.

    `columns` maps a schema's column to a name in the header, a number counted from 1, or "none".
    `header_line` is 0 for a file that has no header.
    """

    encoding: str = ""
    format: str = ""
    separator: str = ""
    quotes: str = ""
    header_line: int | None = None
    sheet: str = ""
    columns: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.encoding and not (self.encoding.isascii() and webencodings.lookup(self.encoding)):
            raise Refusal(
                f"There is no encoding named “{self.encoding}”. "
                "Usual ones are utf-8, utf-16, cp1252, latin1, macintosh, gbk and big5."
            )
        if self.format not in ("", *FORMATS):
            raise Refusal(f"The file's format is one of {', '.join(FORMATS)}.")
        if self.quotes not in ("", *QUOTES):
            raise Refusal(f"Quotes are read as one of {', '.join(QUOTES)}.")
        if len(self.separator_character) > 1 or self.separator in ('"', "\r", "\n"):
            raise Refusal(f"The separator is one character, or one of {', '.join(SEPARATORS)}.")
        if (self.header_line or 0) < 0:
            raise Refusal("The header's line counts from 1, and is 0 for no header.")

    @property
    def separator_character(self) -> str:
        return "\t" if self.separator == r"\t" else SEPARATORS.get(self.separator, self.separator)
