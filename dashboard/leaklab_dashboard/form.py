"""Turns the dashboard's form into a study."""

import json
import re

from starlette.datastructures import FormData

from leaklab.errors import BadInput
from leaklab.files import Files
from leaklab.spec import Study, parse_study

FIELDS = ("name", "target", "machine", "seed")
ATTACK_FIELDS = ("victim", "samples", "keys")


def study_from(form: FormData, files: Files) -> Study:
    if "spec" in form:
        return parse_study(str(form["spec"]).encode(), "spec", files)
    kind, _, name = str(form.get("experiment", "")).partition(":")
    fields = FIELDS + ATTACK_FIELDS if kind == "attack" else FIELDS
    spec = {kind: name, "defenses": list(map(str, form.getlist("defenses")))} | {
        field: value for field in fields if (value := str(form.get(field, "")).strip())
    }
    try:
        return parse_study(json.dumps(spec).encode(), "form", files)
    except BadInput as error:
        raise BadInput(re.sub(r"^form:\d+: ", "", str(error))) from error
