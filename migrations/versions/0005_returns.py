"""What a run earned, where it is judged by that."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    for name in "learning_return", "final_return", "score":
        op.add_column("runs", sa.Column(name, sa.Double))
