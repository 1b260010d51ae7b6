"""A plugin's MDP: a function that writes the spec of a built-in one."""

import json

from pydantic import TypeAdapter

from qreuse_core.plugins.calling import call
from qreuse_core.specs.base import plain
from qreuse_core.specs.errors import PluginError, SpecError, invalid, parse
from qreuse_core.specs.mdps import BaseMdp, MdpSpec
from qreuse_core.specs.paths import kinds_in
from qreuse_core.specs.plugins import PluginMdp

_MDP: TypeAdapter[BaseMdp] = TypeAdapter(MdpSpec)


def expand(spec: PluginMdp) -> BaseMdp:
    """Raises `SpecError`, since this is first called on submission."""

    def write() -> str:
        return json.dumps(spec.code(**spec.arguments()), default=plain)

    try:
        written = parse(_MDP, json.loads(call(spec.kind, "to write its MDP", write)))
    except PluginError as error:
        raise invalid(str(error)) from error
    except SpecError as error:
        raise invalid(f"{spec.kind} returned no valid MDP spec: {error.faults[0]}") from None
    if any(isinstance(each, PluginMdp) for _, each in kinds_in(written)):
        raise invalid(f"{spec.kind} returned a plugin's kind; call that plugin's function instead")
    return written
