import json

from leaklab_cli.options import Json

NAME = "list"


def catalogue(as_json: Json = False) -> None:
    """List the attacks, victims, workloads, defences, machines and targets."""
    from leaklab.catalogue.listing import listing
    from leaklab_cli.output import console, new_table

    if as_json:
        print(json.dumps(listing(), indent=2))
        return
    table = new_table("kind", "name", "what it is", "options")
    table.columns[1].no_wrap = True
    for kind, entries in listing().items():
        for index, entry in enumerate(entries):
            options = ", ".join(entry.get("options", ()))
            table.add_row("" if index else kind, entry["name"], entry["summary"], options)
    console().print(table)
