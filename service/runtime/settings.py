"""Settings, read from `QREUSE_…` environment variables."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, Self
from urllib.parse import urlsplit

from platformdirs import user_data_path
from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict, SettingsError

from service.errors import SetupError
from service.limits import Limits
from service.queue import redis_url

# It is slow to import, and `evaluate` and `solve` use no database.
if TYPE_CHECKING:
    from sqlalchemy import URL

_DRIVERS = {
    "postgres": "postgresql+psycopg",
    "postgresql": "postgresql+psycopg",
    "postgresql+psycopg": "postgresql+psycopg",
    "sqlite": "sqlite",
}
_ESCAPE = "percent-encode any @ / ? # in the password"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="QREUSE_", env_nested_delimiter="__", env_ignore_empty=True, frozen=True
    )

    data_dir: Path = Field(default_factory=lambda: user_data_path("qreuse"))
    database_url: SecretStr | None = None
    broker_url: SecretStr | None = None
    lease_seconds: float = Field(15, ge=0.5, le=3600)
    heartbeat_file: Path | None = None
    auth: Literal["token", "none"] | None = None
    root_path: str = ""
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"
    plugins: Annotated[tuple[str, ...], NoDecode] = ()
    limits: Limits = Limits()

    @classmethod
    def from_environment(cls) -> Self:
        try:
            return cls()
        except ValidationError as error:
            faults = (
                f"QREUSE_{'__'.join(map(str, fault['loc'])).upper()}: "
                + fault["msg"].removeprefix("Value error, ")
                for fault in error.errors()
            )
            raise SetupError("\n".join(faults)) from None
        except SettingsError as error:
            raise SetupError(str(error)) from None

    @property
    def database(self) -> "URL":
        from sqlalchemy import URL, make_url

        if self.database_url is None:
            return URL.create("sqlite", database=str(self.data_dir / "qreuse.sqlite"))
        url = make_url(self.database_url.get_secret_value())
        return url.set(drivername=_DRIVERS[url.drivername])

    @field_validator("data_dir")
    @classmethod
    def _absolute(cls, folder: Path) -> Path:
        return folder.expanduser().absolute()

    @field_validator("plugins", mode="before")
    @classmethod
    def _listed(cls, names: object) -> object:
        if not isinstance(names, str):
            return names
        return [name.strip() for name in names.split(",") if name.strip()]

    @field_validator("root_path")
    @classmethod
    def _plain_path(cls, text: str) -> str:
        path = f"/{text.strip('/')}".rstrip("/")
        if not re.fullmatch(r"(/[\w~-][\w.~-]*)*", path, re.ASCII):
            raise ValueError("give only the URL's path, such as /qreuse, in letters and digits")
        # Otherwise we could not tell whether a proxy has stripped it.
        if path.split("/")[1:2] in (["v1"], ["dashboard"], ["docs"]):
            raise ValueError("the service uses this path itself; give another, such as /qreuse")
        return path

    @field_validator("database_url")
    @classmethod
    def _known_database(cls, secret: SecretStr | None) -> SecretStr | None:
        if secret and not _is_database(secret.get_secret_value()):
            raise ValueError(
                f"give postgresql://USER:PASSWORD@HOST:PORT/NAME or sqlite:///PATH; {_ESCAPE}"
            )
        return secret

    @field_validator("broker_url")
    @classmethod
    def _known_broker(cls, secret: SecretStr | None) -> SecretStr | None:
        if secret and not _is_broker(secret.get_secret_value()):
            raise ValueError(f"give redis://:PASSWORD@HOST:PORT/NUMBER; {_ESCAPE}")
        if secret:
            redis_url.for_kombu(secret.get_secret_value())
        return secret


# A URL that splits inside its password is refused here, or errors would print the rest as a host.
def _is_database(text: str) -> bool:
    from sqlalchemy import exc, make_url

    try:
        url = make_url(text)
    except (exc.ArgumentError, ValueError):
        return False
    if url.drivername == "sqlite":
        return url.database not in (None, "", ":memory:")
    return url.drivername in _DRIVERS and "@" not in f"{url.host}{url.database}"


def _is_broker(text: str) -> bool:
    try:
        url = urlsplit(text)
        whole = url.port != 0 and text.count("@") == url.netloc.count("@")
    except ValueError:
        return False
    return whole and text.startswith(("redis://", "rediss://"))
