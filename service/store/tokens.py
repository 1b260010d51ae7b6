"""Bearer tokens. Only a digest is stored; a token is random enough to need no slow hash."""

import hashlib
import secrets
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select
from sqlalchemy.exc import IntegrityError

from service.errors import ConflictError, NotFoundError
from service.store.database import Now
from service.store.tables import tokens


class Holder(NamedTuple):
    name: str
    admin: bool


def create(connection: Connection, holder: Holder) -> str:
    token = f"qr_{secrets.token_urlsafe(32)}"
    row = insert(tokens).values(**holder._asdict(), digest=_digest(token), created_at=Now())
    try:
        connection.execute(row)
    except IntegrityError:
        raise ConflictError("token_exists", f"{holder.name} has a token; revoke it first") from None
    return token


def holder_of(connection: Connection, token: str) -> Holder | None:
    query = select(tokens.c.name, tokens.c.admin).where(tokens.c.digest == _digest(token))
    row = connection.execute(query).first()
    return Holder(*row) if row else None


def holders(connection: Connection) -> list[Holder]:
    query = select(tokens.c.name, tokens.c.admin).order_by(tokens.c.name)
    return [Holder(*row) for row in connection.execute(query)]


def revoke(connection: Connection, name: str) -> None:
    if not connection.execute(delete(tokens).where(tokens.c.name == name)).rowcount:
        raise NotFoundError("token_not_found", f"{name} has no token")


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
