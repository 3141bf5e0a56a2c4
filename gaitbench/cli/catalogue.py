"""gaitbench list and info."""

from typing import Annotated

import typer

from gaitbench.cli import options

app = typer.Typer()


@app.command("list")
def list_installed(
    kind: Annotated[
        str | None, typer.Argument(help="Such as methods, datasets or protocols.")
    ] = None,
    plugins: options.Plugins = None,
) -> None:
    """List what is installed, and any broken plugins."""
    from gaitbench.workflows.catalogue import installed

    for each, entries in installed(kind, plugins or ()).items():
        typer.echo("broken plugins" if each == "broken" else f"{each}s")
        width = max(map(len, entries), default=0)
        for name, line in entries.items():
            typer.echo(f"  {name:{width}}  {line}")


@app.command()
def info(
    name: Annotated[str, typer.Argument(help="A name from `gaitbench list`, or a recipe's file.")],
    plugins: options.Plugins = None,
) -> None:
    """Show a thing's parameters, defaults and citation."""
    from gaitbench.workflows.catalogue import info

    typer.echo(info(name, plugins or ()))
