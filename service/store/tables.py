"""The schema. A change here needs a revision in `migrations`. Times are seconds since the epoch."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)

# SQLite numbers rows only under the name INTEGER.
_Serial = BigInteger().with_variant(Integer, "sqlite")


def _required(name: str, kind: Any, *more: Any) -> Column[Any]:
    return Column(name, kind, *more, nullable=False)


def _key(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def _experiment_key() -> Column[int]:
    return Column("experiment", BigInteger, ForeignKey("experiments.pk"), primary_key=True)


tokens = Table(
    "tokens",
    metadata,
    _key("name", Text),
    _required("digest", Text),
    _required("admin", Boolean),
    _required("created_at", Double),
    UniqueConstraint("digest"),
)

owners = Table("owners", metadata, _key("name", Text), Column("virtual_time", Double))

workers = Table(
    "workers",
    metadata,
    _key("id", Text),
    _required("slots", Integer),
    _required("engine_version", Integer),
    _required("alive_until", Double),
    _required("plugins", JSON),
    # Why it could not store its latest results.
    Column("trouble", Text),
)

experiments = Table(
    "experiments",
    metadata,
    Column("pk", _Serial, primary_key=True),
    _required("id", Text),
    _required("owner", Text, ForeignKey("owners.name")),
    _required("name", Text),
    _required("notes", JSON),
    _required("status", Text),
    _required("created_at", Double),
    Column("started_at", Double),
    Column("finished_at", Double),
    _required("runs_done", Integer),
    _required("runs_total", Integer),
    Column("error_code", Text),
    Column("error_detail", Text),
    _required("engine_version", Integer),
    _required("express", Boolean),
    _required("virtual_time", Double),
    Column("idempotency_key", Text),
    _required("spec_digest", Text),
    _required("deleted", Boolean),
    _required("runs_reused", Integer),
    # For how long workers have been at it, and the moment up to which that is counted.
    _required("running_seconds", Double),
    Column("running_since", Double),
    # Measured, since the price of a plugin is a guess.
    _required("plugin_seconds", Double),
    # An earlier version stored it, and `upgrading` has yet to describe its arms.
    _required("awaits_facts", Boolean),
    UniqueConstraint("id"),
    UniqueConstraint("owner", "idempotency_key"),
    Index(None, "status", "owner"),
    Index(None, "deleted", "pk"),
    sqlite_autoincrement=True,
)

tags = Table(
    "tags",
    metadata,
    _experiment_key(),
    _key("position", Integer),
    _required("tag", Text),
    Index(None, "tag"),
)

# The spec less its name and tags, as text: JSONB would reorder a sweep's paths.
specs = Table(
    "specs",
    metadata,
    _experiment_key(),
    _required("text", Text),
    # What decides its stages, as JSON. Experiments of earlier engines have none.
    Column("design", Text),
)

arms = Table(
    "arms",
    metadata,
    _experiment_key(),
    _key("arm", Integer),
    _required("label", Text),
    _required("params", JSON),
    _required("episodes", Integer),
    _required("horizon", Integer),
    _required("states", Integer),
    _required("actions", Integer),
    # Both are null while the arm is being tuned.
    Column("batch", Integer),
    Column("chosen", Integer),
    Column("repeats", Integer),
    Column("unused_params", JSON),
    Column("facts", JSON),
    Column("caption", Text),
)

# What a worker must have to run the experiment.
plugins = Table(
    "plugins", metadata, _experiment_key(), _key("kind", Text), _required("version", Text)
)

# The runs of one `ArmSpec`, on the experiment's seeds or on its tuning seeds.
batches = Table(
    "batches",
    metadata,
    _experiment_key(),
    _key("batch", Integer),
    # Where a worker finds the `ArmSpec`.
    _required("arm", Integer),
    _required("candidate", Integer),
    # Null where its runs may not stand for another experiment's.
    Column("key", Text),
    _required("reuses", Boolean),
    _required("keeps_q", Boolean),
    _required("has_plugins", Boolean),
    _required("setup_seconds", Double),
    _required("run_seconds", Double),
    _required("run_bytes", BigInteger),
)


def tables_batch(final: int) -> int:
    """The number of the batch that repeats a final batch's median run, to keep its tables."""
    return -1 - final


# Of tuned arms, and their baselines in shared tuning. The winner's final batch becomes the arm's.
candidates = Table(
    "candidates",
    metadata,
    _experiment_key(),
    _key("arm", Integer),
    _key("candidate", Integer),
    _required("tuning_batch", Integer),
    _required("final_batch", Integer),
    _required("params", JSON),
    # On how many of the tuning seeds it runs, unless on all. Its batch may have more.
    Column("tried", Integer),
    Index(None, "experiment", "tuning_batch"),
)

# The runs still to do. A shard is deleted in the transaction that stores its runs.
shards = Table(
    "shards",
    metadata,
    Column("pk", _Serial, primary_key=True),
    _required("experiment", BigInteger, ForeignKey("experiments.pk")),
    _required("batch", Integer),
    _required("users", Integer),
    _required("seeds", JSON),
    _required("positions", JSON),
    _required("least_seed", BigInteger),
    _required("greatest_seed", BigInteger),
    _required("failures", Integer),
    # How often a worker died while it held the shard.
    _required("losses", Integer),
    Column("token", Text),
    Column("worker", Text),
    Column("lease_until", Double),
    Index(None, "experiment", "pk"),
    Index(None, "lease_until"),
    sqlite_autoincrement=True,
)

# One key and seed may have several: with and without tables, or made afresh or at the same time.
runs = Table(
    "runs",
    metadata,
    _key("id", _Serial),
    # Null where it may not be reused.
    Column("key", Text),
    _required("seed", BigInteger),
    _required("has_tables", Boolean),
    _required("total_regret", Double),
    _required("first_regret", Double),
    _required("halfway_regret", Double),
    _required("final_regret", Double),
    _required("last_mistake", Integer),
    Column("min_optimism", Double),
    Column("lost_optimism", Boolean),
    _required("start_value", Double),
    Column("bound", Double),
    Column("known_cells", Integer),
    Column("max_error", Double),
    Column("underestimated_cells", Integer),
    Column("source_regret", Double),
    _required("bins", LargeBinary),
    Column("learns", Boolean),
    Column("random_regret", Double),
    Column("task_regret", JSON(none_as_null=True)),
    Column("shares", JSON(none_as_null=True)),
    Column("policy_regret", Double),
    Column("mean_reward", Double),
    Column("learning_return", Double),
    Column("final_return", Double),
    Column("score", Double),
    Index(None, "key", "seed"),
)

# The runs that each batch has. A run is kept for as long as it is in use.
uses = Table(
    "uses",
    metadata,
    _experiment_key(),
    _key("batch", Integer),
    _key("seed", BigInteger),
    _required("position", Integer),
    _required("run", BigInteger, ForeignKey("runs.id")),
    Index(None, "run"),
)

chunks = Table(
    "chunks",
    metadata,
    Column("run", BigInteger, ForeignKey("runs.id"), primary_key=True),
    _key("series", Text),
    _key("number", Integer),
    _required("data", LargeBinary),
)
