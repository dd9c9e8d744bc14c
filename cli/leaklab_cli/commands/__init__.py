"""One module for each command, with a function or a Typer group of the module's name.

A module imports what is heavy inside that function, so that `--help` stays quick. It may set
NAME, and WRAPS_A_PROGRAM if everything after a program's name belongs to that program.
"""

import importlib
import pkgutil

import typer


def register(app: typer.Typer) -> None:
    for found in sorted(each.name for each in pkgutil.iter_modules(__path__)):
        module = importlib.import_module(f"{__name__}.{found}")
        command, name = getattr(module, found), getattr(module, "NAME", found)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            wraps = getattr(module, "WRAPS_A_PROGRAM", False)
            app.command(name, context_settings={"allow_interspersed_args": not wraps})(command)
