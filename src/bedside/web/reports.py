"""A study's report and manuscript as the app gives them: speaking of fields, and not of flags."""

import html
import io
import re
import zipfile

from bedside.web.commands import WebCommand
from bedside.web.wording import as_chosen, reworded

_PROSE = re.compile(r"<(?P<tag>p|li)(?: [^>]*)?>.*?</(?P=tag)>")
_MARKED_FLAG = re.compile(r'<code class="unbroken">(--[a-z][a-z\d-]*)</code>')
_ADVICE = re.compile(r"(?<=>)[^<]*[a-z.] --[a-z][^<]*\.(?=</td>|<br>)")
_OPTION = re.compile(r'<code class="as-typed">([^<]*)</code>')
_TEXT = re.compile(r"(?<=>)[^<]+")
_WORD_TEXT = re.compile(r"(?<=>)[^<]*(?<![\w-])--[a-z][^<]*(?=</w:t>)")
_WORD_BODY = "word/document.xml"


def reworded_report(report: str, command: WebCommand) -> str:
    """Only sentences that name a flag or a command, and the list of options."""

    def prose(found: re.Match[str]) -> str:
        plain, flags = _MARKED_FLAG.subn(r"\1", found[0])
        speaks = (flags or "bedside " in plain) and "<code" not in plain
        return _TEXT.sub(lambda text: _escaped(text[0], command), plain) if speaks else found[0]

    def option(found: re.Match[str]) -> str:
        words = html.escape(as_chosen(html.unescape(found[1]), command), quote=False)
        return words and f'<span class="as-typed">{words}.</span>'

    report = _ADVICE.sub(lambda cell: _escaped(cell[0], command), _PROSE.sub(prose, report))
    return _OPTION.sub(option, report)


def reworded_manuscript(manuscript: bytes, command: WebCommand) -> bytes:
    with (
        zipfile.ZipFile(io.BytesIO(manuscript)) as before,
        zipfile.ZipFile(content := io.BytesIO(), "w") as after,
    ):
        for member in before.infolist():
            part = before.read(member)
            if member.filename == _WORD_BODY:
                part = _WORD_TEXT.sub(
                    lambda text: _escaped(text[0], command), part.decode()
                ).encode()
            after.writestr(member, part)
    return content.getvalue()


def _escaped(markup: str, command: WebCommand) -> str:
    return html.escape(reworded(html.unescape(markup), command), quote=False)
