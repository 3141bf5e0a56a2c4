"""gaitbench cache."""

from typing import Annotated

import typer

app = typer.Typer(name="cache", help="See and free the cache's disk space.", no_args_is_help=True)


@app.command()
def info() -> None:
    """Show where the cache is, and its size."""
    from rich.filesize import decimal

    from gaitbench.api import cache_folder
    from gaitbench.workflows.cache import cache_info

    sizes = cache_info()
    typer.echo(f"{cache_folder()}: {decimal(sum(sizes.values()))}")
    for folder, size in sizes.items():
        typer.echo(f"  {folder}: {decimal(size)}")


@app.command()
def prune(
    days: Annotated[
        float, typer.Option(min=0, help="Keep what was used within this many days.")
    ] = 30,
    everything: Annotated[bool, typer.Option("--all", help="Keep nothing.")] = False,
) -> None:
    """Delete cached work that has not been used lately. Logged runs are kept."""
    from rich.filesize import decimal

    from gaitbench.workflows.cache import cache_prune

    count, size = cache_prune(0 if everything else days)
    typer.echo(f"Deleted {count:,} files, {decimal(size)}.")
