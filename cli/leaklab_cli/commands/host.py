from pathlib import Path
from typing import Annotated

import typer

from leaklab_cli.parsing.options import Json

host = typer.Typer(no_args_is_help=True, help="The lab's hosts, which admins register.")

OnWorker = Annotated[str | None, typer.Option(metavar="PATH", help="As the worker sees it.")]


@host.command()
def add(
    name: str,
    address: str,
    port: int = 22,
    user: str | None = None,
    key: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The host's ssh_host_*_key.pub.")
    ] = None,
    cores: Annotated[str | None, typer.Option(help="Those to use, such as 2-3.")] = None,
) -> None:
    """Register a host that workers can reach by SSH."""
    from leaklab.api.messages import NewHost
    from leaklab.client import Client
    from leaklab.support.text import decode, read_bytes
    from leaklab_cli.parsing.arguments import validated

    public = " ".join(decode(read_bytes(key), str(key)).split()[:2]) if key else None
    new = validated(
        NewHost, name=name, address=address, port=port, user=user, key=public, cores=cores
    )
    Client().call("POST", "hosts", json=new.model_dump())


@host.command("list")
def list_hosts(as_json: Json = False) -> None:
    from leaklab.client import Client
    from leaklab_cli.printing.terminal import print_rows

    hosts = Client().call("GET", "hosts")
    for each in [] if as_json else hosts:
        abilities = each.pop("abilities") or {}
        each |= {name: abilities.get(name) for name in ("cpu", "kernel", "defenses")}
    print_rows("hosts", hosts, as_json)


@host.command()
def remove(name: str) -> None:
    from leaklab.client import Client

    Client().call("DELETE", "hosts", name)


@host.command()
def provision(
    name: str,
    roles: Annotated[list[str] | None, typer.Argument(help="With none, only inspect it.")] = None,
    reboot: bool = True,
    governor: str | None = None,
    isolated_cores: str | None = None,
    huge_pages: int | None = None,
    kernel_archive: OnWorker = None,
    gem5_binary: OnWorker = None,
    fpga_port: str | None = None,
    fpga_bitstreams: OnWorker = None,
    armstub: OnWorker = None,
) -> None:
    """Queue Ansible's roles for a host, and follow their log.

    The roles are measurement_host, prefence_kernel, cat_host, catalyst_xen, gem5 and fpga_station.
    """
    options = {field: value for field, value in locals().items() if field != "name"}
    from leaklab.api.messages import Provisioning
    from leaklab.client import Client
    from leaklab_cli.parsing.arguments import validated
    from leaklab_cli.running.remote import follow

    request, client = validated(Provisioning, **options).model_dump(), Client()
    follow(client, client.call("POST", "hosts", name, "provision", json=request)["runs"][0]["id"])
