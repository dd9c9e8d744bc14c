from typing import Annotated

import typer


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
) -> None:
    """Serve the API and the dashboard alone, on LEAKLAB_DATABASE_URL and LEAKLAB_REDIS_URL."""
    from leaklab_backend.settings import Settings
    from leaklab_cli.supervisor.server import listen, serve_on

    settings = Settings.from_environment()
    serve_on(listen(host, port), settings)
