"""`huelex info`."""

import click

import huelex


@click.command("info")
@click.argument("lexicon", required=False)
def command(lexicon: str | None) -> None:
    """Show how huelex runs here, or what LEXICON holds."""
    if lexicon is None:
        facts = {"version": huelex.__version__, **huelex.info()}
        facts["lexicons"] = huelex.shipped_lexicons()
    else:
        loaded = huelex.load(lexicon)
        facts = {**loaded.metadata, "space": loaded.space, "terms": loaded.terms}
    for key, value in facts.items():
        if isinstance(value, bool):
            value = "yes" if value else "no"
        elif isinstance(value, tuple | list):
            value = ", ".join(map(str, value))
        click.echo(f"{key}: {value}")
