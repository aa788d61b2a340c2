"""Options that several commands share."""

import click

import huelex

lexicon_option = click.option(
    "-l",
    "--lexicon",
    default="photo",
    show_default=True,
    metavar="NAME|FILE",
    callback=lambda _context, _parameter, source: huelex.load(source),
    help="A shipped lexicon (see 'huelex info') or a lexicon file.",
)
threads_option = click.option(
    "-j", "--threads", type=click.IntRange(min=1), help="The most threads to use.  [default: all]"
)
overwrite_option = click.option(
    "--overwrite", is_flag=True, help="Replace the output if it exists."
)
