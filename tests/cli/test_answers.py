"""The Python that an answer prints loads what was saved."""

import pandas
import pytest

from qreuse_core.files.tables import load_table
from service.cli.answers import _loading

WIDE = pandas.DataFrame([[0.5, 1.5], [2.5, 3.5]], ["new", "worn"], ["run", "mend"])
WIDE = WIDE.rename_axis(index="state", columns="action")
LONG = WIDE.stack().rename("value")


@pytest.mark.parametrize("options", [{}, {"sep": ";", "decimal": ","}])
@pytest.mark.parametrize("frame", [WIDE, WIDE.reset_index(), LONG, LONG.reset_index()])
def test_a_csv_loads_by_its_labels(tmp_path, frame, options):
    frame.to_csv(given := tmp_path / "q.csv", **options)
    load_table(given).save(start := tmp_path / "start.csv")
    loaded = eval(_loading(start, given, costs=False))
    assert loaded.loc["worn"].to_numpy().ravel().tolist() == [2.5, 3.5]
