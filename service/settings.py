"""Settings, read from `QREUSE_…` environment variables."""

from pathlib import Path
from typing import Literal, Self

from platformdirs import user_data_path
from pydantic import Field, PositiveInt, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError
from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from qreuse_core.limits import Limits
from service.errors import SetupError

_DRIVERS = {
    "postgres": "postgresql+psycopg",
    "postgresql": "postgresql+psycopg",
    "postgresql+psycopg": "postgresql+psycopg",
    "sqlite": "sqlite",
}


class ServiceLimits(Limits):
    body_bytes: PositiveInt = 32 * 2**20
    answer_numbers: PositiveInt = 2 * 10**6
    unfinished_experiments: PositiveInt = 100


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="QREUSE_", env_nested_delimiter="__", env_ignore_empty=True, frozen=True
    )

    data_dir: Path = Field(default_factory=lambda: user_data_path("qreuse"))
    database_url: SecretStr | None = None
    broker_url: SecretStr | None = None
    lease_seconds: float = Field(15, ge=0.5, le=3600)
    auth: Literal["token", "none"] | None = None
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"
    limits: ServiceLimits = ServiceLimits()

    @classmethod
    def from_environment(cls) -> Self:
        try:
            return cls()
        except ValidationError as error:
            faults = (
                f"QREUSE_{'__'.join(map(str, fault['loc'])).upper()}: {fault['msg']}"
                for fault in error.errors()
            )
            raise SetupError("\n".join(faults)) from None
        except SettingsError as error:
            raise SetupError(str(error)) from None

    @property
    def database(self) -> URL:
        if self.database_url is None:
            return URL.create("sqlite", database=str(self.data_dir / "qreuse.sqlite"))
        url = make_url(self.database_url.get_secret_value())
        return url.set(drivername=_DRIVERS[url.drivername])

    @field_validator("data_dir")
    @classmethod
    def _absolute(cls, folder: Path) -> Path:
        return folder.expanduser().absolute()

    @field_validator("database_url")
    @classmethod
    def _known_database(cls, secret: SecretStr | None) -> SecretStr | None:
        try:
            known = secret is None or make_url(secret.get_secret_value()).drivername in _DRIVERS
        except (ArgumentError, ValueError):
            known = False
        if not known:
            raise ValueError("give postgresql://USER:PASSWORD@HOST:PORT/NAME or sqlite:///PATH")
        return secret

    @field_validator("broker_url")
    @classmethod
    def _known_broker(cls, secret: SecretStr | None) -> SecretStr | None:
        if secret and not secret.get_secret_value().startswith(("redis://", "rediss://")):
            raise ValueError("give redis://HOST:PORT/NUMBER")
        return secret
