"""Every command and its options."""

import argparse
from collections.abc import Callable
from pathlib import Path

import pi_neuron

Parser = argparse.ArgumentParser
# Given a name, "module:function" in this package, and one line of help.
AddCommand = Callable[[str, str, str], Parser]


class _PrintVersion(argparse.Action):
    """Unlike argparse's own, it looks the version up only when asked: that takes longer than the rest of --help."""

    def __call__(self, parser: Parser, *_: object, **__: object) -> None:
        print(pi_neuron.__version__)
        parser.exit()


def build_parser() -> Parser:
    parser = Parser(prog="pi-neuron", description="Run a neural network as a controller on a Raspberry Pi.")
    parser.add_argument("--version", action=_PrintVersion, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(name: str, handler: str, summary: str) -> Parser:
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        command.set_defaults(handler=handler)
        return command

    _add_local_commands(add)
    _add_rule_command(add)
    _add_train_command(add)
    _add_tune_command(add)
    _add_remote_commands(add)
    return parser


def _add_local_commands(add: AddCommand) -> None:
    demo = add("demo", "demo:demo", "run a bundled demo, simulated unless --hardware")
    demo.add_argument("name", nargs="?", default="xor", metavar="NAME", help="default: xor")
    demo.add_argument("--hardware", action="store_true", help="use the real pins")
    demo.add_argument("--port", type=_port, metavar="N", help="default: 8080, or any free port if that is taken")

    init = add("init", "demo:init", "copy a demo's config and model to a folder, to start from")
    init.add_argument("name", metavar="NAME")
    init.add_argument("folder", type=Path, metavar="DIR")

    check = add("check", "check:check", "validate a config and its model, touching no pin")
    check.add_argument("config", type=Path, metavar="CONFIG")
    _add_state_dir(check)

    prove = add("prove", "prove:prove", "prove that a model meets the config's requirements, for every reading")
    prove.add_argument("config", type=Path, metavar="CONFIG")
    prove.add_argument("model", type=Path, nargs="?", metavar="MODEL", help="default: the config's")
    prove.add_argument("--seconds", type=float, metavar="S", help="the time limit; default: 10")
    prove.add_argument("--json", action="store_true", help="print the verdicts and ranges as JSON")

    wiring = add("wiring", "wiring:wiring", "show how to wire a config, with its parts and its config.txt lines")
    wiring.add_argument("config", type=Path, metavar="CONFIG")
    wiring.add_argument("-o", "--output", type=Path, metavar="FILE.svg", help="draw it instead")

    doctor = add("doctor", "doctor:doctor", "try a config on this Pi, and say how to fix what fails; drives no output")
    doctor.add_argument("config", type=Path, nargs="?", metavar="CONFIG", help="default: the installed service's")
    doctor.add_argument("--simulate", action="store_true", help="read simulated sensors, and list what a Pi needs")
    _add_state_dir(doctor)

    notify = add("notify", "notify:notify", "send a test alert to each address under [notify]")
    notify.add_argument("config", type=Path, nargs="?", metavar="CONFIG", help="default: the installed service's")

    convert = add("convert", "convert:convert", "turn an ONNX or Nielsen file into a model file")
    convert.add_argument("source", type=Path, metavar="SRC")
    convert.add_argument("target", type=Path, metavar="DST")
    _add_column_names(convert)

    run = add("run", "run:run", "run the daemon")
    run.add_argument("config", type=Path, metavar="CONFIG")
    run.add_argument("--port", type=_port, metavar="N", help="in place of the config's; 0 takes any free port")
    _add_board_options(run)

    safe = add("safe", "safe:safe", "drive every output to its safe value; stops a running daemon")
    safe.add_argument("config", type=Path, nargs="?", metavar="CONFIG", help="default: the installed service's")
    safe.add_argument("--in-use", action="store_true", help="only the pins that a crashed run left; reads no config")
    _add_board_options(safe)

    predict = add("predict", "predict:predict", "print a model's outputs as CSV, one row for each row of a table")
    predict.add_argument("model", type=Path, metavar="MODEL")
    predict.add_argument("table", metavar="CSV", help="with a column for each input; - reads standard input")
    _add_table_options(predict)

    replay = add("replay", "replay:replay", "run recorded inputs through the network and the guards")
    replay.add_argument("config", type=Path, metavar="CONFIG")
    replay.add_argument("tables", type=Path, nargs="+", metavar="CSV", help="several files go oldest first")
    replay.add_argument("--model", type=Path, help="a candidate in place of the config's model")
    replay.add_argument("-o", "--output", type=Path, metavar="FILE", help="write every replayed row as CSV")
    replay.add_argument("--raw", action="store_true", help="the table holds readings from before calibration")
    replay.add_argument("--json", action="store_true", help="print the report as JSON")
    _add_table_options(replay)

    bench = add("bench", "bench:bench", "find the highest loop rate for a model on this machine; touches no pin")
    bench.add_argument("config", type=Path, metavar="CONFIG")
    bench.add_argument("--model", type=Path, help="in place of the config's model")
    bench.add_argument("--seconds", type=float, default=1.0, metavar="S", help="for each rate; default: 1")

    token = add("token", "token:token", "print the API's token")
    token.add_argument("config", type=Path, nargs="?", metavar="CONFIG", help="default: the one daemon here")
    token.add_argument("--rotate", action="store_true", help="replace it; the old one stops working at once")
    token.add_argument("--read-only", action="store_true", help="the read-only token")
    _add_state_dir(token)


def _add_rule_command(add: AddCommand) -> None:
    option = add("rule", "rule:rule", "compile rules, such as a thermostat or a PID, to a model").add_argument
    option("config", type=Path, metavar="CONFIG")
    option("rules", nargs="+", metavar="RULE", help='one for each output, in quotes, as in "heater = temp < target"')
    option("-o", "--output", type=Path, required=True, metavar="MODEL", help="the model file to write")


def _add_table_options(command: Parser) -> None:
    option = command.add_argument_group("reading the table").add_argument
    option("--column", action="append", metavar="NAME=HEADER", help="read NAME (or time) from this column or series")
    option("--date-order", metavar="ORDER", help="dmy, mdy or ymd, where the dates leave it open")
    option("--time-unit", metavar="UNIT", help="of a time that is a number: ns, us, ms, s, min, h or days")
    option("--timezone", metavar="ZONE", help="of dates that give none, such as Europe/Berlin")
    option("--empty", metavar="MEANING", help="of an empty cell: hold repeats the value above, fault is no reading")


def _add_train_command(add: AddCommand) -> None:
    train = add("train", "train:train", "learn a model from a table of examples")
    option = train.add_argument
    option("table", type=Path, metavar="CSV")
    _add_table_options(train)
    option("-o", "--output", type=Path, required=True, metavar="MODEL", help="the model file to write")
    option("--inputs", type=_listed, metavar="A,B", help="default: the other columns of numbers")
    option("--outputs", type=_listed, metavar="Y,Z", help="default: the last column")
    option("--hidden", type=_layer_sizes, metavar="N,N", help="neurons in each hidden layer, or 0; default: 16")
    option("--activation", metavar="NAME", help="the hidden layers' function; default: tanh")
    option("--output-activation", type=_listed, metavar="NAME", help="one, or one for each output; default: chosen")
    option("--from", dest="start", type=Path, metavar="MODEL", help="continue from this model")
    option("--config", type=Path, metavar="CONFIG", help="make the model fit this config and its requirements")
    option("--hold-out", type=float, metavar="SHARE", help="of rows kept for validation; default: 0.15, or 0 if few")
    option("--target-error", type=float, metavar="E", help="stop once each output's RMS error is this low")
    option("--seed", type=int, default=0, metavar="N", help="default: 0")


def _add_tune_command(add: AddCommand) -> None:
    tune = add("tune", "tune:tune", "train a controller for the config's goals, from a recording of the plant")
    option = tune.add_argument
    option("config", type=Path, metavar="CONFIG")
    option("tables", type=Path, nargs="+", metavar="CSV", help="a step test, or ordinary days")
    _add_table_options(tune)
    option("-o", "--output", type=Path, required=True, metavar="MODEL", help="the model file to write")
    option("--plot", type=Path, metavar="FILE.svg", help="draw the fit and the predicted responses")
    option("--gentle", type=float, default=1.0, metavar="FACTOR", help="above 1 for less wear, below 1 for less error")
    option("--seed", type=int, default=0, metavar="N", help="default: 0")
    option("--json", action="store_true", help="print the report as JSON")


def _listed(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _layer_sizes(text: str) -> list[int]:
    if not (sizes := _listed(text)) or not all(size.isdecimal() for size in sizes):
        raise argparse.ArgumentTypeError("give numbers of neurons such as 8 or 8,8, or 0 for no hidden layer")
    return [int(size) for size in sizes]


def _add_remote_commands(add: AddCommand) -> None:
    def remote(name: str, summary: str, module: str = "remote") -> Parser:
        command = add(name, f"{module}:{name}", summary)
        group = command.add_argument_group("which daemon (default: the one that runs here)")
        group.add_argument("--url", help="also $PI_NEURON_URL")
        group.add_argument("--token-file", type=Path, metavar="FILE", help="or set $PI_NEURON_TOKEN")
        group.add_argument("--ca-file", type=Path, metavar="FILE", help="the certificate to trust for https")
        group.add_argument("--state-dir", type=Path, metavar="DIR", help="the daemon with this state folder")
        return command

    status = remote("status", "show inputs, outputs and timing; exits with 1 if the loop is down")
    status.add_argument("--json", action="store_true", help="print the state as the API gives it")

    set_inputs = remote("set", "change settings or remote inputs, all in one tick", "controls")
    set_inputs.set_defaults(handler="controls:set_inputs")
    set_inputs.add_argument("values", nargs="+", metavar="NAME=VALUE", help="a number, on, off, or none for no reading")

    override = remote("override", "set outputs by hand for a while; the guards still apply", "controls")
    override.add_argument("values", nargs="+", metavar="NAME=VALUE", help="a number, on, off, or auto to end it")
    override.add_argument("--for", dest="duration", metavar="DURATION", help="such as 10m; default: max_override")

    push = remote("push", "send a model to the daemon")
    push.add_argument("model", type=Path, metavar="MODEL")
    push.add_argument("--trial", metavar="DURATION", help="run it for this long (such as 30s), then go back")
    push.add_argument("--partial", action="store_true", help="allow a model that omits outputs")
    _add_column_names(push)

    confirm = remote("confirm", "keep the running trial as a version")
    confirm.add_argument("digest", metavar="DIGEST", help="the start of its digest, as push printed it")

    pull = remote("pull", "fetch the running model")
    pull.add_argument("file", type=Path, nargs="?", metavar="FILE", help="default: standard output")
    pull.add_argument("-o", "--output", type=Path, metavar="FILE", help="the same as FILE")
    pull.add_argument("--version", type=int, metavar="N", help="a stored version instead")

    remote("versions", "list the stored versions")
    rollback = remote("rollback", "end a trial, or go back to an earlier version")
    rollback.add_argument("version", type=int, nargs="?", metavar="N", help="default: one step back")
    rollback.add_argument("--partial", action="store_true", help="allow a model that omits outputs")
    explore = remote("explore", "run a step test on the goals' outputs, and record it for `tune`", "explore")
    explore.add_argument("-o", "--output", type=Path, required=True, metavar="CSV", help="the recording to write")
    explore.add_argument("--patience", metavar="DURATION", help="how long an output may show no effect; default: 20m")
    explore.add_argument("--fetch", action="store_true", help="only write what the last test has recorded")
    remote("stop", "hold every output safe, also across restarts", "stop")
    remote("resume", "end a stop, and clear latched cut-offs")


def _add_board_options(command: Parser) -> None:
    _add_state_dir(command)
    command.add_argument("--simulate", action="store_true", help="use a simulated board")
    command.add_argument("--trace", type=Path, metavar="FILE", help="append the simulated pins' levels to FILE")


def _add_column_names(command: Parser) -> None:
    for option, default in (("--inputs", "x0,x1,..."), ("--outputs", "y0,y1,...")):
        summary = f"names for an imported model's columns, in the order of training (default: {default})"
        command.add_argument(option, type=_listed, metavar="A,B", help=summary)
    command.add_argument("--keep", type=_listed, metavar="A,B", help="take only these of an ONNX file's outputs")


def _add_state_dir(command: Parser) -> None:
    command.add_argument("--state-dir", type=Path, metavar="DIR", help="where weights and the token are kept")


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError("a port is a number from 0 to 65535")
    return int(text)
