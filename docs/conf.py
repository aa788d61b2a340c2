"""Sphinx settings for the manual: `sphinx-build -W docs build/site`, with huelex installed.

The pages are plain Markdown, so that they read well in the repository too. What only the site
needs, the navigation and the links that leave this folder, is added here.
"""

from pathlib import Path

from sphinx import addnodes

import huelex

project = "huelex"
release = huelex.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx_click"]

myst_heading_anchors = 4
smartquotes = False
highlight_language = "text"

default_role = "py:obj"
autodoc_member_order = "bysource"
autodoc_typehints = "none"
autodoc_default_options = {"exclude-members": "native, from_native, networks"}
napoleon_google_docstring = False
napoleon_use_param = False
napoleon_use_rtype = False
napoleon_use_ivar = True
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"huelex {release}"
html_show_copyright = False
html_copy_source = False

# A page that is not named here follows the named ones of its folder.
NAVIGATION = {
    "Start": "install tutorial",
    "Guides": "guides/naming guides/objects guides/video guides/batch guides/fitting "
    "guides/recognition guides/detection guides/*",
    "Reference": "reference/api reference/cli reference/commands reference/formats reference/*",
    "Research results": "research/speed research/accuracy research/objects research/*",
    "Project": "architecture contributing changelog",
}


def add_navigation(app, docname, source):
    if docname == "index":
        for caption, pages in NAVIGATION.items():
            entries = "\n".join(pages.split())
            source[0] += (
                f"\n```{{toctree}}\n:caption: {caption}\n:glob:\n:hidden:\n\n{entries}\n```"
            )
    elif docname == "reference/api":
        source[0] += "\n```{toctree}\n:glob:\n:hidden:\n\napi/huelex\napi/*\n```"


def offer_outside_pages(app, doctree):
    """A link to Markdown elsewhere in the repository, such as a model card, offers that file."""
    for link in list(doctree.findall(addnodes.pending_xref)):
        if link.get("refdomain") == "doc" and Path(link["reftarget"]).is_absolute():
            page = Path(f"{link['reftarget']}.md").relative_to(app.srcdir.parent)
            link.replace_self(
                addnodes.download_reference("", "", *link.children, reftarget=f"/../{page}")
            )


def keep_colons(app, what, name, value, options, lines):
    """Napoleon takes the words before a colon in an attribute's first line for its type."""
    if what in ("property", "attribute") and lines:
        lines[:0] = ["..", ""]  # An empty comment.


def setup(app):
    app.connect("autodoc-process-docstring", keep_colons, priority=400)
    app.connect("source-read", add_navigation)
    app.connect("doctree-read", offer_outside_pages, priority=400)
