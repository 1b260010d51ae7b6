"""Runs belong to no experiment, and what earlier releases stored takes today's one form.

Every run is kept under an id of its own, so two with one key and seed both stay. Runs and chunks
are copied, which takes as much free space as they fill.
"""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

SERIAL = sa.BigInteger().with_variant(sa.Integer, "sqlite")
CONDITIONS = {"mdp", "episodes", "source", "noise", "unknown", "unknown_random", "cell"}


def required(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def optional(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name in names]


def reference(table: str, name: str, target: str) -> sa.Column[int]:
    parent = sa.ForeignKey(target, name=f"fk_{table}_{name}")
    return sa.Column(name, sa.BigInteger, parent, nullable=False)


def create(table: str, key: list[str], *items: Any, **options: Any) -> None:
    op.create_table(table, *items, sa.PrimaryKeyConstraint(*key, name=f"pk_{table}"), **options)


def index(table: str, *columns: str) -> None:
    op.create_index(f"ix_{table}_{'_'.join(columns)}", table, list(columns))


def upgrade() -> None:
    move_runs()
    replace_shards()
    mend_specs()
    mend_arms()
    # The first release stored a bound of 0 for `iota: 0`, which no theorem promises.
    op.execute("UPDATE runs SET bound = NULL WHERE bound = 0")
    # Those that have not left cannot work with this schema.
    op.execute("DELETE FROM workers")


def move_runs() -> None:
    for table in "runs", "chunks":
        op.rename_table(table, f"old_{table}")
        if op.get_bind().dialect.name == "postgresql":
            op.execute(f"ALTER INDEX pk_{table} RENAME TO pk_old_{table}")
    op.execute(
        """
        CREATE TABLE numbered AS
        SELECT experiment, batch, seed, position,
            row_number() OVER (ORDER BY experiment, batch, seed) AS run
        FROM old_runs
        """
    )
    op.execute("CREATE UNIQUE INDEX ix_numbered ON numbered (experiment, batch, seed)")
    copy_runs()
    copy_chunks()
    fill_uses()
    for table in "numbered", "loans", "old_chunks", "old_runs":
        op.drop_table(table)


def copy_runs() -> None:
    """They get no key, since the engine has changed and none of them may be reused."""
    record = [
        *required(sa.BigInteger, "seed"),
        *required(sa.Double, "total_regret", "first_regret", "halfway_regret", "final_regret"),
        *required(sa.Double, "start_value"),
        *required(sa.Integer, "last_mistake"),
        *optional(sa.Double, "min_optimism", "bound", "max_error", "source_regret"),
        *optional(sa.Double, "random_regret", "policy_regret", "mean_reward"),
        *optional(sa.Integer, "known_cells", "underestimated_cells"),
        *optional(sa.Boolean, "lost_optimism", "learns"),
        *optional(sa.JSON, "task_regret", "shares"),
        *required(sa.LargeBinary, "bins"),
    ]
    create(
        "runs",
        ["id"],
        sa.Column("id", SERIAL, nullable=False, autoincrement=False),
        *optional(sa.Text, "key"),
        *required(sa.Boolean, "has_tables"),
        *record,
    )
    names = ", ".join(column.name for column in record)
    op.execute(
        f"""
        INSERT INTO runs (id, has_tables, {names})
        SELECT run, COALESCE(keeps_q, FALSE), {names}
        FROM numbered
        JOIN old_runs USING (experiment, batch, seed)
        LEFT JOIN batches USING (experiment, batch)
        """
    )
    index("runs", "key", "seed")


def copy_chunks() -> None:
    create(
        "chunks",
        ["run", "series", "number"],
        reference("chunks", "run", "runs.id"),
        *required(sa.Text, "series"),
        *required(sa.Integer, "number"),
        *required(sa.LargeBinary, "data"),
    )
    op.execute(
        """
        INSERT INTO chunks (run, series, number, data)
        SELECT run, series, number, data
        FROM old_chunks JOIN numbered USING (experiment, batch, seed)
        """
    )


def fill_uses() -> None:
    """A batch uses the runs that it held, and those that it had borrowed."""
    create(
        "uses",
        ["experiment", "batch", "seed"],
        reference("uses", "experiment", "experiments.pk"),
        *required(sa.Integer, "batch", "position"),
        *required(sa.BigInteger, "seed"),
        reference("uses", "run", "runs.id"),
    )
    op.execute(
        """
        INSERT INTO uses (experiment, batch, seed, position, run)
        SELECT experiment, batch, seed, position, run FROM numbered
        UNION ALL
        SELECT loans.experiment, loans.batch, loans.seed, loans.position, lent.run
        FROM loans JOIN numbered AS lent
        ON lent.experiment = lender AND lent.batch = lender_batch AND lent.seed = loans.seed
        """
    )
    index("uses", "run")


def replace_shards() -> None:
    """A shard now lists its seeds. The engine has changed, so none of the old ones can run."""
    op.drop_table("shards")
    op.drop_table("seeds")
    create(
        "shards",
        ["pk"],
        *required(SERIAL, "pk"),
        reference("shards", "experiment", "experiments.pk"),
        *required(sa.Integer, "batch", "users", "failures", "losses"),
        *required(sa.BigInteger, "least_seed", "greatest_seed"),
        *optional(sa.Text, "token", "worker"),
        *optional(sa.Double, "lease_until"),
        *required(sa.JSON, "seeds", "positions"),
        sqlite_autoincrement=True,
    )
    index("shards", "experiment", "pk")
    index("shards", "lease_until")
    op.drop_index("ix_batches_key")
    op.execute("ALTER TABLE batches RENAME COLUMN borrows TO reuses")
    for name in "users", "tuning":
        op.drop_column("batches", name)


def mend_specs() -> None:
    """Formats 1 and 2 were the bare spec, and 2 left out `tuning_seeds` where it was 10."""
    connection = op.get_bind()
    old = connection.execute(sa.text("SELECT experiment, format FROM specs WHERE format < 3"))
    for pk, number in old.all():
        text = sa.text("SELECT text FROM specs WHERE experiment = :pk")
        spec = json.loads(connection.execute(text, {"pk": pk}).scalar_one())
        if number == 2:
            spec.setdefault("tuning_seeds", 10)
        mended = {"pk": pk, "text": json.dumps({"spec": spec, "parts": []})}
        connection.execute(sa.text("UPDATE specs SET text = :text WHERE experiment = :pk"), mended)
    op.drop_column("specs", "format")


def mend_arms() -> None:
    """A condition was known by the words in its path, and a control by a flag."""
    connection = op.get_bind()
    documents = (sa.column(name, sa.JSON) for name in ("params", "facts"))
    arms = sa.table("arms", *map(sa.column, ("experiment", "arm", "algorithm")), *documents)
    for pk in connection.scalars(sa.text("SELECT pk FROM experiments")).all():
        its_own, mended = arms.c.experiment == pk, []
        for arm in connection.execute(sa.select(arms).where(its_own)):
            # The first release stored none. Its arms count as distinct until `upgrading` has run.
            facts = arm.facts or {"algorithm": arm.algorithm, "key": str(arm.arm), "problem": ""}
            facts["conditions"] = [path for path in arm.params if CONDITIONS & {*path.split(".")}]
            facts["role"] = "control" if facts.get("placebo") else None
            mended.append({"number": arm.arm, "facts": facts})
        if mended:
            one = sa.update(arms).where(its_own, arms.c.arm == sa.bindparam("number"))
            connection.execute(one, mended)
    op.execute("UPDATE arms SET unused_params = '[]' WHERE unused_params IS NULL")
    op.drop_column("arms", "algorithm")
