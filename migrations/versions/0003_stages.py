"""Runs record what their last policy loses, and their reward a step."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    for name in "policy_regret", "mean_reward":
        op.add_column("runs", sa.Column(name, sa.Double))
