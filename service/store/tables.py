"""The schema. A change here needs a revision in `migrations`. Times are seconds since the epoch."""

from typing import Any

import sqlalchemy as sa

metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)

# SQLite numbers rows only under the name INTEGER.
_Serial = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def _required(name: str, kind: Any, *more: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, *more, nullable=False)


def _key(name: str, kind: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, primary_key=True, autoincrement=False)


def _experiment_key() -> sa.Column[int]:
    return sa.Column("experiment", sa.BigInteger, sa.ForeignKey("experiments.pk"), primary_key=True)


tokens = sa.Table(
    "tokens",
    metadata,
    _key("name", sa.Text),
    _required("digest", sa.Text),
    _required("admin", sa.Boolean),
    _required("created_at", sa.Double),
    sa.UniqueConstraint("digest"),
)

owners = sa.Table("owners", metadata, _key("name", sa.Text), sa.Column("virtual_time", sa.Double))

workers = sa.Table(
    "workers",
    metadata,
    _key("id", sa.Text),
    _required("slots", sa.Integer),
    _required("engine_version", sa.Integer),
    _required("alive_until", sa.Double),
    _required("plugins", sa.JSON),
    # Why it could not store its latest results.
    sa.Column("trouble", sa.Text),
)

experiments = sa.Table(
    "experiments",
    metadata,
    sa.Column("pk", _Serial, primary_key=True),
    _required("id", sa.Text),
    _required("owner", sa.Text, sa.ForeignKey("owners.name")),
    _required("name", sa.Text),
    _required("notes", sa.JSON),
    _required("status", sa.Text),
    _required("created_at", sa.Double),
    sa.Column("started_at", sa.Double),
    sa.Column("finished_at", sa.Double),
    _required("runs_done", sa.Integer),
    _required("runs_total", sa.Integer),
    sa.Column("error_code", sa.Text),
    sa.Column("error_detail", sa.Text),
    _required("engine_version", sa.Integer),
    _required("express", sa.Boolean),
    _required("virtual_time", sa.Double),
    sa.Column("idempotency_key", sa.Text),
    _required("spec_digest", sa.Text),
    _required("deleted", sa.Boolean),
    _required("runs_reused", sa.Integer),
    # For how long workers have been at it, and the moment up to which that is counted.
    _required("running_seconds", sa.Double),
    sa.Column("running_since", sa.Double),
    # Measured, since the price of a plugin is a guess.
    _required("plugin_seconds", sa.Double),
    # An earlier version stored it, and `upgrading` has yet to describe its arms.
    _required("awaits_facts", sa.Boolean),
    sa.UniqueConstraint("id"),
    sa.UniqueConstraint("owner", "idempotency_key"),
    sa.Index(None, "status", "owner"),
    sa.Index(None, "deleted", "pk"),
    sqlite_autoincrement=True,
)

tags = sa.Table(
    "tags",
    metadata,
    _experiment_key(),
    _key("position", sa.Integer),
    _required("tag", sa.Text),
    sa.Index(None, "tag"),
)

# The spec less its name and tags, as text: JSONB would reorder a sweep's paths.
specs = sa.Table(
    "specs",
    metadata,
    _experiment_key(),
    _required("text", sa.Text),
    # What decides its stages, as JSON. Experiments of earlier engines have none.
    sa.Column("design", sa.Text),
)

arms = sa.Table(
    "arms",
    metadata,
    _experiment_key(),
    _key("arm", sa.Integer),
    _required("label", sa.Text),
    _required("params", sa.JSON),
    _required("episodes", sa.Integer),
    _required("horizon", sa.Integer),
    _required("states", sa.Integer),
    _required("actions", sa.Integer),
    # Both are null while the arm is being tuned.
    sa.Column("batch", sa.Integer),
    sa.Column("chosen", sa.Integer),
    sa.Column("repeats", sa.Integer),
    sa.Column("unused_params", sa.JSON),
    sa.Column("facts", sa.JSON),
    sa.Column("caption", sa.Text),
)

# What a worker must have to run the experiment.
plugins = sa.Table(
    "plugins", metadata, _experiment_key(), _key("kind", sa.Text), _required("version", sa.Text)
)

# The runs of one `ArmSpec`, on the experiment's seeds or on its tuning seeds.
batches = sa.Table(
    "batches",
    metadata,
    _experiment_key(),
    _key("batch", sa.Integer),
    # Where a worker finds the `ArmSpec`.
    _required("arm", sa.Integer),
    _required("candidate", sa.Integer),
    # Null where its runs may not stand for another experiment's.
    sa.Column("key", sa.Text),
    _required("reuses", sa.Boolean),
    _required("keeps_q", sa.Boolean),
    _required("has_plugins", sa.Boolean),
    _required("setup_seconds", sa.Double),
    _required("run_seconds", sa.Double),
    _required("run_bytes", sa.BigInteger),
)


def tables_batch(final: int) -> int:
    """The number of the batch that repeats a final batch's median run, to keep its tables."""
    return -1 - final


# Of tuned arms, and their baselines in shared tuning. The winner's final batch becomes the arm's.
candidates = sa.Table(
    "candidates",
    metadata,
    _experiment_key(),
    _key("arm", sa.Integer),
    _key("candidate", sa.Integer),
    _required("tuning_batch", sa.Integer),
    _required("final_batch", sa.Integer),
    _required("params", sa.JSON),
    # On how many of the tuning seeds it runs, unless on all. Its batch may have more.
    sa.Column("tried", sa.Integer),
    sa.Index(None, "experiment", "tuning_batch"),
)

# The runs still to do. A shard is deleted in the transaction that stores its runs.
shards = sa.Table(
    "shards",
    metadata,
    sa.Column("pk", _Serial, primary_key=True),
    _required("experiment", sa.BigInteger, sa.ForeignKey("experiments.pk")),
    _required("batch", sa.Integer),
    _required("users", sa.Integer),
    _required("seeds", sa.JSON),
    _required("positions", sa.JSON),
    _required("least_seed", sa.BigInteger),
    _required("greatest_seed", sa.BigInteger),
    _required("failures", sa.Integer),
    # How often a worker died while it held the shard.
    _required("losses", sa.Integer),
    sa.Column("token", sa.Text),
    sa.Column("worker", sa.Text),
    sa.Column("lease_until", sa.Double),
    sa.Index(None, "experiment", "pk"),
    sa.Index(None, "lease_until"),
    sqlite_autoincrement=True,
)

# One key and seed may have several: with and without tables, or made afresh or at the same time.
runs = sa.Table(
    "runs",
    metadata,
    _key("id", _Serial),
    # Null where it may not be reused.
    sa.Column("key", sa.Text),
    _required("seed", sa.BigInteger),
    _required("has_tables", sa.Boolean),
    _required("total_regret", sa.Double),
    _required("first_regret", sa.Double),
    _required("halfway_regret", sa.Double),
    _required("final_regret", sa.Double),
    _required("last_mistake", sa.Integer),
    sa.Column("min_optimism", sa.Double),
    sa.Column("lost_optimism", sa.Boolean),
    _required("start_value", sa.Double),
    sa.Column("bound", sa.Double),
    sa.Column("known_cells", sa.Integer),
    sa.Column("max_error", sa.Double),
    sa.Column("underestimated_cells", sa.Integer),
    sa.Column("source_regret", sa.Double),
    _required("bins", sa.LargeBinary),
    sa.Column("learns", sa.Boolean),
    sa.Column("random_regret", sa.Double),
    sa.Column("task_regret", sa.JSON(none_as_null=True)),
    sa.Column("shares", sa.JSON(none_as_null=True)),
    sa.Column("policy_regret", sa.Double),
    sa.Column("mean_reward", sa.Double),
    sa.Column("learning_return", sa.Double),
    sa.Column("final_return", sa.Double),
    sa.Column("score", sa.Double),
    sa.Index(None, "key", "seed"),
)

# The runs that each batch has. A run is kept for as long as it is in use.
uses = sa.Table(
    "uses",
    metadata,
    _experiment_key(),
    _key("batch", sa.Integer),
    _key("seed", sa.BigInteger),
    _required("position", sa.Integer),
    _required("run", sa.BigInteger, sa.ForeignKey("runs.id")),
    sa.Index(None, "run"),
)

chunks = sa.Table(
    "chunks",
    metadata,
    sa.Column("run", sa.BigInteger, sa.ForeignKey("runs.id"), primary_key=True),
    _key("series", sa.Text),
    _key("number", sa.Integer),
    _required("data", sa.LargeBinary),
)
