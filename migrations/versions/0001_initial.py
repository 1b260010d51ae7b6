"""The initial schema."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

SERIAL = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def required(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def optional(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name in names]


def create(table: str, key: list[str], *items: Any, **options: Any) -> None:
    primary_key = sa.PrimaryKeyConstraint(*key, name=f"pk_{table}")
    op.create_table(table, *items, primary_key, **options)


def of_experiment(table: str) -> sa.Column[int]:
    parent = sa.ForeignKey("experiments.pk", name=f"fk_{table}_experiment")
    return sa.Column("experiment", sa.BigInteger, parent, nullable=False)


def index(table: str, *columns: str) -> None:
    op.create_index(f"ix_{table}_{'_'.join(columns)}", table, list(columns))


def upgrade() -> None:
    create(
        "tokens",
        ["name"],
        *required(sa.Text, "name", "digest"),
        *required(sa.Boolean, "admin"),
        *required(sa.Double, "created_at"),
        sa.UniqueConstraint("digest", name="uq_tokens_digest"),
    )
    create("owners", ["name"], *required(sa.Text, "name"), *optional(sa.Double, "virtual_time"))
    create(
        "workers",
        ["id"],
        *required(sa.Text, "id"),
        *required(sa.Integer, "slots", "engine_version"),
        *required(sa.Double, "alive_until"),
    )
    create(
        "experiments",
        ["pk"],
        *required(SERIAL, "pk"),
        *required(sa.Text, "id", "owner", "name", "status", "spec_digest"),
        *required(sa.Integer, "runs_done", "runs_total", "engine_version"),
        *required(sa.Double, "created_at", "virtual_time"),
        *required(sa.Boolean, "express", "deleted"),
        *optional(sa.Double, "started_at", "finished_at"),
        *optional(sa.Text, "error_code", "error_detail", "idempotency_key"),
        *required(sa.JSON, "notes"),
        sa.ForeignKeyConstraint(["owner"], ["owners.name"], name="fk_experiments_owner"),
        sa.UniqueConstraint("id", name="uq_experiments_id"),
        sa.UniqueConstraint(
            "owner", "idempotency_key", name="uq_experiments_owner_idempotency_key"
        ),
        sqlite_autoincrement=True,
    )
    index("experiments", "status", "owner")
    index("experiments", "deleted", "pk")
    create(
        "tags",
        ["experiment", "position"],
        of_experiment("tags"),
        *required(sa.Integer, "position"),
        *required(sa.Text, "tag"),
    )
    index("tags", "tag")
    create(
        "specs",
        ["experiment"],
        of_experiment("specs"),
        *required(sa.Integer, "format"),
        *required(sa.Text, "text"),
    )
    create(
        "arms",
        ["experiment", "arm"],
        of_experiment("arms"),
        *required(sa.Integer, "arm", "algorithm", "episodes", "horizon", "states", "actions"),
        *required(sa.Text, "label"),
        *required(sa.JSON, "params"),
    )
    create(
        "shards",
        ["pk"],
        *required(SERIAL, "pk"),
        of_experiment("shards"),
        *required(sa.Integer, "arm", "first_position", "runs", "failures"),
        *required(sa.Double, "seconds"),
        *required(sa.Boolean, "isolated"),
        *optional(sa.Text, "token", "worker"),
        *optional(sa.Double, "lease_until"),
        sqlite_autoincrement=True,
    )
    index("shards", "experiment", "pk")
    index("shards", "lease_until")
    create(
        "runs",
        ["experiment", "arm", "seed"],
        of_experiment("runs"),
        *required(sa.Integer, "arm", "position", "last_mistake"),
        *required(sa.BigInteger, "seed"),
        *required(sa.Double, "total_regret", "first_regret", "halfway_regret", "final_regret"),
        *required(sa.Double, "start_value"),
        *optional(sa.Double, "min_optimism", "bound", "max_error", "source_regret"),
        *optional(sa.Integer, "known_cells", "underestimated_cells"),
        *optional(sa.Boolean, "lost_optimism"),
        *required(sa.LargeBinary, "bins"),
    )
    create(
        "chunks",
        ["experiment", "arm", "seed", "series", "number"],
        of_experiment("chunks"),
        *required(sa.Integer, "arm", "number"),
        *required(sa.BigInteger, "seed"),
        *required(sa.Text, "series"),
        *required(sa.LargeBinary, "data"),
    )
