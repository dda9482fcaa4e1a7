"""`summary.md`, and the same as `report.html`: one file that needs no server and no network."""

from __future__ import annotations

import base64
import html
import re
import shlex
import sys
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt

from baselines.formats.files import write_atomically
from baselines.reporting import markup

HTML_FILE = "report.html"


_PAGE = """\
<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
body {{ font: 16px/1.5 system-ui, sans-serif; color: #1a1a1a; background: #fff;
        max-width: 76rem; margin: 0 auto; padding: 0.5rem 1rem 3rem; overflow-wrap: anywhere; }}
h1 {{ font-size: 1.6rem; }}
h2 {{ font-size: 1.2rem; margin-top: 2rem; border-bottom: 1px solid #ddd; }}
h3 {{ font-size: 1rem; margin-bottom: 0.3rem; }}
img {{ display: block; max-width: 100%; height: auto; }}
.caption {{ display: block; color: #555; font-size: 0.9rem; }}
.wide {{ overflow-x: auto; }}
table {{ border-collapse: collapse; font-variant-numeric: tabular-nums; }}
th, td {{ padding: 0.2rem 0.7rem; border-bottom: 1px solid #e4e4e4; text-align: right;
          white-space: nowrap; }}
th {{ white-space: normal; overflow-wrap: normal; vertical-align: bottom; }}
.wide:has(th:nth-child(10)) {{ font-size: 0.85rem; }}
.wide:has(th:nth-child(10)) :is(th, td) {{ padding: 0.2rem 0.35rem; }}
th:first-child, td:first-child, .wide:has(th:nth-child(10)) :is(th, td):first-child
{{ text-align: left; padding-left: 0; }}
blockquote {{ margin: 0.5rem 0; padding: 0 0.8rem; border-left: 4px solid #e69f00; }}
pre {{ background: #f4f4f4; padding: 0.6rem; white-space: pre-wrap; }}
</style>
</head>
<body>
{body}</body>
</html>
"""


def write_page(folder: Path, title: str, sections: Sequence[str]) -> None:
    """Write the page. `sections` are Markdown, whose pictures are relative to the folder."""
    text = "\n\n".join([markup.heading(title, 1), *sections]) + "\n"
    write_atomically(folder / "summary.md", text)
    version = metadata.version("dacbench-candid")
    origin = f"\n## Made by\n\n{markup.code(_command())}\n\ndacbench-candid {version}\n"
    body = _renderer(folder).render(text + origin)
    body = re.sub("<th>.*</th>", lambda title: markup.WORD_IN_A_NAME.sub("<wbr>", title[0]), body)
    write_atomically(folder / HTML_FILE, _PAGE.format(title=html.escape(title), body=body))


def _command() -> str:
    program, *arguments = sys.argv or [""]
    if re.search(r"(candid(\.exe)?|baselines.cli.__main__\.py)$", program):
        return shlex.join(["candid", *arguments])
    is_script = program.endswith(".py") and "ipykernel" not in program
    return shlex.join(["python", program, *arguments]) if is_script else "a call from Python"


def _renderer(folder: Path) -> MarkdownIt:
    def embedded(_: Any, tokens: Any, place: int, *__: Any) -> str:
        token = tokens[place]
        path = folder / unquote(token.attrs["src"])
        if path.suffix != ".png" or not path.is_file():
            return ""
        data = base64.b64encode(path.read_bytes()).decode()
        caption = html.escape("".join(child.content for child in token.children or ()))
        image = f'<img src="data:image/png;base64,{data}" alt="{caption}">'
        return f'{image}<span class="caption">{caption}</span>'

    # Without HTML and links, whatever a user's name holds stays text.
    renderer = (
        MarkdownIt("commonmark", {"html": False}).enable("table").disable(["link", "autolink"])
    )
    renderer.add_render_rule("image", embedded)
    renderer.add_render_rule("table_open", lambda *_: '<div class="wide"><table>')
    renderer.add_render_rule("table_close", lambda *_: "</table></div>")
    return renderer
