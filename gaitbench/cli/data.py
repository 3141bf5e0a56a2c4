import typer

app = typer.Typer(name="data", no_args_is_help=True)
