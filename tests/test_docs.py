"""The examples in the README and the docs run, and their links lead somewhere."""

import ast
import importlib.util
import re
import shlex
from pathlib import Path

import av
import click
import numpy as np
import PIL.Image
import pytest
from skimage import data

from huelex.cli._main import cli

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def page_id(page):
    return page.relative_to(ROOT).as_posix()


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.fixture
def samples(tmp_path, monkeypatch):
    """A working folder with photo.jpg and clip.mp4."""
    monkeypatch.chdir(tmp_path)
    photo = data.astronaut()
    PIL.Image.fromarray(photo).save("photo.jpg", quality=92)
    with av.open("clip.mp4", "w") as container:
        stream = container.add_stream("libx264", 25, {"preset": "ultrafast"})
        stream.codec_context.width, stream.codec_context.height = 320, 240
        for k in range(8):
            pixels = np.ascontiguousarray(photo[100:340, 4 * k : 4 * k + 320])
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        container.mux(stream.encode(None))


def run_block(code, names):
    """An expression followed by `# -> value` must have that value."""
    lines = code.splitlines()
    for statement in ast.parse(code).body:
        expected = lines[statement.end_lineno - 1].partition("# -> ")[2]
        if expected and isinstance(statement, ast.Expr):
            assert eval(ast.unparse(statement), names) == ast.literal_eval(expected)
        else:
            exec(compile(ast.Module([statement], []), "<example>", "exec"), names)


@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=page_id)
def test_python_examples(page, samples):
    has_torch = importlib.util.find_spec("torch")
    examples = [code for code in blocks(page, "python") if has_torch or "torch" not in code]
    if not examples:
        pytest.skip("needs torch")
    names = {}
    for code in examples:
        run_block(code, names)
    assert set(names) > {"__builtins__"}


@pytest.mark.parametrize("page", PAGES, ids=page_id)
def test_commands_use_options_that_exist(page):
    text = "".join(blocks(page, "(?:sh|bash|console)")).replace("\\\n", " ")
    for line in re.findall(r"^(?:\$ )?huelex (.*)", text, re.M):
        name, *words = shlex.split(line, comments=True)
        if name.startswith("-"):
            continue
        command = cli.get_command(click.Context(cli), name)
        known = {"--help", *(o for p in command.params for o in (*p.opts, *p.secondary_opts))}
        assert {word.partition("=")[0] for word in words if re.match("--?[a-z]", word)} <= known, (
            line
        )


def test_every_picture_is_shown():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    shown = set(re.findall(r"!\[[^]]+\]\(\S*images/(\S+)\)", text))
    assert shown == {path.name for path in ROOT.glob("docs/images/*")}


@pytest.mark.parametrize("page", PAGES, ids=page_id)
def test_links(page):
    for path, anchor in re.findall(
        r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8")
    ):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
