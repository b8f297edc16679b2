from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from pi_neuron import TableOptions
from pi_neuron.errors import InvalidError
from pi_neuron.formats.table.reader import parse_table

MOMENTS = [datetime(2026, 2, 12, 11, 58, tzinfo=UTC) + timedelta(minutes=361 * step) for step in range(9)]


def seconds(header, cells, **options):
    text = f"{header};temp\n" + "".join(f"{cell};20\n" for cell in cells)
    return parse_table(text.encode(), "log", TableOptions(**options)).seconds().tolist()


@pytest.mark.parametrize(
    ("header", "style"),
    [
        ("time", "%s"),
        ("created_at", "%Y-%m-%d %H:%M:%S UTC"),
        ("_time", "%Y-%m-%dT%H:%M:%S.000000000Z"),
        ("time", "%Y%m%dT%H%M%S"),
        ("time", "%Y%m%d%H%M%S"),
        ("time", "%Y/%m/%d %H:%M"),
        ("Logged", "%d.%m.%Y %H:%M"),
        ("time", "%d/%m/%y %H:%M"),
        ("time", "%-m/%-d/%Y %-I:%M:%S %p"),
        ("time", "%b %d %Y %H:%M:%S"),
        ("time", "%a %b %d %H:%M:%S %Y"),
        ("time", "%d-%b-%Y %H:%M"),
        ("Date;Time", "%m/%d/%y;%H:%M"),
        ("Uhr;Tag", "%H:%M:%S;%d.%m.%Y"),
    ],
)
def test_a_time_reads_the_same_however_it_is_written(header, style):
    cells = [int(each.timestamp()) if style == "%s" else each.strftime(style) for each in MOMENTS]
    assert seconds(header, cells) == [each.timestamp() for each in MOMENTS]


@pytest.mark.parametrize(
    ("header", "cells", "options", "expected"),
    [
        ("time", ["1970-01-02 00:00:01.5", "1970/01/01"], {}, [86401.5, 0]),
        ("time", ["1970-01-01T01:00:00+01:00", "1970-01-01T00:01Z", "1970-01-01T00:00-01:30"], {}, [0, 60, 5400]),
        ("time", ["23:59:30", "0:00:30"], {}, [86370, 86430]),
        ("time", ["02/01/1970 0:00"], {"date_order": "dmy"}, [86400]),
        ("time", ["02/01/1970 0:00"], {"date_order": "mdy"}, [31 * 86400]),
        ("time", [1700000000123], {}, [1700000000.123]),
        ("time", [1700000000 * 10**9], {}, [1700000000]),
        ("time", [500, 1500], {"time_unit": "ms"}, [0.5, 1.5]),
        ("Time (min)", [1, 2], {}, [60, 120]),
        ("up", [1, 2], {"columns": {"time": "up"}}, [1, 2]),
        ("time", ["45658.5", "45658.50069444"], {}, [1735732800, 1735732860]),
    ],
)
def test_units_zones_and_orders(header, cells, options, expected):
    assert seconds(header, cells, **options) == expected


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/02/2025 10:00", "02/02/2025 10:00"], "--date-order dmy or mdy"),
        (["45658.123456", "45659.654321"], "--time-unit s or --time-unit days"),
        (["01:58.5", "01:59.5"], "line 2"),
        (["25/03/14 10:00", "25/03/15 10:00"], "may begin with the year"),
        (["13/02/2025 10:00", "02/14/2025 10:00"], "line 3.*one format"),
        (["2025-01-01T00:00Z", "2025-01-01T00:01"], "line 3.*in every row or in none"),
        (["2025-01-01 10:00", "2025-01-01 10:61"], "line 3.*10:61"),
        (["2025-01-01 10:00", "2025-01-01 10:01", "10:02"], "line 4"),
        (["2025-01-01 10:00", "2025-01-01 10:01", ""], "line 4.*empty"),
    ],
)
def test_a_doubtful_time_is_refused(cells, message):
    with pytest.raises(InvalidError, match=message):
        seconds("time", cells)


@pytest.mark.parametrize("minutes", [10, 30, 60])
@pytest.mark.parametrize(
    ("month", "day", "zone"), [(10, 25, None), (10, 25, "Europe/Berlin"), (3, 29, "Europe/Berlin")]
)
def test_local_time_runs_evenly_through_daylight_saving(month, day, zone, minutes):
    moments = [datetime(2025, month, day, 22, tzinfo=UTC) + timedelta(minutes=minutes * step) for step in range(30)]
    cells = [each.astimezone(ZoneInfo("Europe/Berlin")).strftime("%d.%m.%Y %H:%M") for each in moments]
    found = seconds("time", cells, timezone=zone)
    assert set(np.diff(found)) == {60 * minutes}
    assert found[0] == moments[0].timestamp() + (0 if zone else 7200)
