import typer

app = typer.Typer(name="cache", no_args_is_help=True)
