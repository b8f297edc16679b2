import numpy as np
import pytest

from pi_neuron import TableOptions
from pi_neuron.errors import InvalidError
from pi_neuron.formats.table.reader import parse_table
from pi_neuron.training.columns import select

NAN = np.nan
HOME_ASSISTANT = """entity_id,state,last_changed,current_temperature,hvac_action,temperature
sensor.loft,7.5,2026-01-05T06:00:00.000Z
sensor.loft,unavailable,2026-01-05T06:10:00.000Z
sensor.loft,8,2026-01-05T06:20:00.000Z
climate.hall,heat,2026-01-05T06:00:00.000Z,18,heating,20
climate.hall,heat,2026-01-05T06:30:00.000Z,20.5,idle,20
switch.fan,on,2026-01-05T06:20:00.040Z
"""
INFLUX = """#group,false,false,false,false,true,true
#datatype,string,long,dateTime:RFC3339,double,string,string
#default,_result,,,,,
,result,table,_time,_value,_field,_measurement
,,0,2026-01-05T06:00:00Z,1,a,shed
,,0,2026-01-05T06:01:00Z,2,a,shed

#group,false,false,false,false,true,true
#datatype,string,long,dateTime:RFC3339,long,string,string
#default,_result,,,,,
,result,table,_time,_value,_field,_measurement
,,1,2026-01-05T06:00:00Z,5,b,shed
"""


def table(text, **options):
    return parse_table(text.encode(), "log", TableOptions(**options))


def test_home_assistants_entities_and_attributes_become_columns():
    found = table(HOME_ASSISTANT, columns={"heater": "climate.hall.heating"})
    values = found.numbers(["loft", "climate.hall.current_temperature", "heater", "switch.fan"], allow_empty=True)
    np.testing.assert_array_equal(values, [[7.5, 18, 1, NAN], [NAN, 18, 1, NAN], [8, 18, 1, 1], [8, 20.5, 0, 1]])
    assert np.diff(found.seconds()).round().tolist() == [600] * 3
    assert found.line_of(3, "loft") == 4
    with pytest.raises(InvalidError, match=r"has sensor\.loft, climate\.hall.*--column oven=HEADER"):
        found.find("oven")


@pytest.mark.parametrize(
    "text",
    [
        INFLUX,
        "name,tags,time,value\na,,0,1\na,,60,2\nb,,0,5\n",
        "Series;Time;Value\na;0;1\na;60;2\nb;0;5\n",
        "time,room,temp\n60,a,2\n0,b,5\n0,a,1\n",
    ],
)
def test_series_are_never_mixed(text):
    assert table(text).numbers(["a", "b"]).tolist() == [[1, 5], [2, 5]]


def test_empty_cells_hold_only_in_a_log_of_changes():
    rows = "0,20,1\n1,21,\n2,,0\n3,20,\n4,19,\n5,,1\n6,20,\n"
    names, held = ["temp", "heater"], [[20, 1], [21, 1], [21, 0], [20, 0], [19, 0], [19, 1], [20, 1]]
    assert table("time,temp,heater\n" + rows).numbers(names).tolist() == held
    newest_first = "\n".join(["time,temp,heater", *reversed(rows.split())])
    assert table(newest_first).numbers(names).tolist() == held[::-1]
    own = table("time,temp,heater,heater.network\n" + rows.replace("\n", ",1\n"), empty="hold")
    for found in (own, table("time,temp,heater\n" + rows, empty="fault")):
        assert np.isnan(found.numbers(names, allow_empty=True)).sum() == 6
    outage = "time,temp,heater\n0,20,1\n1,,1\n2,,1\n3,21,0\n"
    assert np.isnan(table(outage).numbers(["temp"], allow_empty=True)).sum() == 2
    assert table(outage, empty="hold").numbers(["temp"])[:, 0].tolist() == [20, 20, 20, 21]


def test_a_bound_column_takes_the_place_of_one_with_that_name():
    found = table("a,b,Temp (°C)\n1,2,3\n", columns={"a": "b", "b": "a"})
    assert found.numbers(["a", "b", "temp"]).tolist() == [[2, 1, 3]]


def test_training_leaves_out_clocks_counters_empty_columns_and_rows_without_a_value():
    text = "Time (sec),entry_id,temp,fan,spare,Remarks\n0,7,20,0,,\n5,8,nan,0,,loose\n9,9,30,1,,\n"
    inputs, outputs, remarks = select(table(text), None, None)
    assert (inputs.names, outputs.names, inputs.values.tolist()) == (["temp"], ["fan"], [[20], [30]])
    assert "Left out: 1 row with no value of temp, first on line 3" in remarks
