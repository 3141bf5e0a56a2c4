import typer

app = typer.Typer(name="plugin", no_args_is_help=True)
