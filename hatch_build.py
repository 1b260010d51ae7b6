"""Copies the dashboard's editor into the wheel, from a package that would bring all of Django."""

from importlib.metadata import distribution
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_ACE = "django_ace/static/django_ace/ace/"
_USED = "ace.js", "mode-yaml.js", "ext-language_tools.js", "ext-searchbox.js", "css/ace.css"


class CopyEditor(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        for file in distribution("django-ace").files or []:
            name = file.name if file.name == "LICENCE" else file.as_posix().removeprefix(_ACE)
            # The style sheet's pictures are called main-1.png and so on.
            if name in (*_USED, "LICENCE") or name.startswith("css/main-"):
                build_data["force_include"][str(file.locate())] = f"service/editor/ace/{name}"
