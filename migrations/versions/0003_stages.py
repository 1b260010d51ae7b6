"""Experiments run in stages, and runs record what their last policy loses."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    for name in "policy_regret", "mean_reward":
        op.add_column("runs", sa.Column(name, sa.Double))
    op.add_column("specs", sa.Column("design", sa.Text))
    op.add_column("candidates", sa.Column("tried", sa.Integer))
    for name in "runs_total", "runs_done":
        op.drop_column("batches", name)
    # The first release did not store `learns`, but it follows from what that did store.
    op.execute(
        "UPDATE runs SET learns = (lost_optimism IS NOT NULL OR known_cells IS NULL) "
        "WHERE learns IS NULL"
    )
