"""The manual agrees with the code. Each check lists a page's faults, and is shown to find some."""

import argparse
import ast
import io
import json
import re
import tomllib
from contextlib import redirect_stderr, redirect_stdout
from functools import cache
from itertools import takewhile
from typing import get_args
from unittest.mock import Mock
from urllib.parse import unquote, urlsplit

import pytest
from pydantic import BaseModel

from pi_neuron.cli.arguments import build_parser
from pi_neuron.config.load import parse_config
from pi_neuron.config.schema import Config
from pi_neuron.devices.registry import INPUTS, OUTPUTS
from pi_neuron.errors import InvalidError
from pi_neuron.formats.model import model_json
from pi_neuron.web.app import create_app
from tests.docs.pages import PAGES, ROOT, Page, commands_in, script_of

METHOD = "(?:GET|PUT|POST|PATCH|DELETE)"


def broken_links(page):
    for link in page.links():
        parts = urlsplit(link)
        if parts.scheme:
            continue
        target = (page.path.parent / unquote(parts.path)).resolve() if parts.path else page.path
        if not target.exists() or (parts.fragment and parts.fragment not in Page(target).anchors()):
            yield link


def wrong_configs(page):
    """A fragment without inputs gets a `remote` one, and one without outputs a `value`.

    A block that begins with a file's name is part of a driver's package, which test_added_drivers.py installs.
    """
    filling = {"inputs": {"any_input": {"type": "remote"}}, "outputs": {"any_output": {"type": "value"}}}
    for block in page.configs():
        try:
            document = tomllib.loads(block)
            if not re.match(r"# \S+\.toml\n", block):
                parse_config(filling | document)
        except (tomllib.TOMLDecodeError, InvalidError) as error:
            yield str(error)


def wrong_json(page):
    for _, block in page.blocks("json"):
        try:
            if "layers" in json.loads(block):
                model_json.loads(block.encode())
        except ValueError as error:
            yield str(error)


def refused_commands(page):
    for block in page.blocks("sh", "console"):
        for words in commands_in(script_of(*block)[0]):
            names = [word.rpartition(".venv/bin/")[2] for word in words]
            if "pi-neuron" in names:
                before, after = words[: (at := names.index("pi-neuron"))], words[at + 1 :]
                if not before or before[-1] == "sudo":  # elsewhere it names the service or its user
                    yield from refusal(list(takewhile(lambda word: word[:1] not in ("<", ">"), after)))


def refusal(arguments):
    try:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as message:
            build_parser().parse_args(arguments)
    except SystemExit as end:
        if end.code:
            yield f"{arguments}: {message.getvalue()}"


@cache
def commands():
    """Each command's options."""
    (group,) = (action for action in build_parser()._actions if isinstance(action, argparse._SubParsersAction))
    return {name: set(parser._option_string_actions) for name, parser in group.choices.items()}


def unknown_commands_in_prose(page):
    """These often leave arguments out, so only their names count."""
    for span in page.spans():
        if named := re.match(r"(?:sudo )?pi-neuron ([a-z]+)(.*)", span):
            if span == "pi-neuron model 1":  # what a digest begins with
                continue
            options = commands().get(named[1])
            if options is None or not options.issuperset(re.findall(r" (--?[a-z][\w-]*)", named[2])):
                yield span


@cache
def routes():
    app = create_app(Mock())
    described = {(method.upper(), path) for path, methods in app.openapi()["paths"].items() for method in methods}
    return described | {("GET", route.path) for route in app.routes if "GET" in getattr(route, "methods", ())}


def is_route(method, path, route):
    return method in (None, route[0]) and re.fullmatch(re.sub(r"\\{\w+\\}", "[^/]+", re.escape(route[1])), path)


def named_routes(page):
    """Each (method, path), with None for a bare path. "`GET`, `POST /x`" names two."""
    for methods, path in re.findall(rf"((?:`{METHOD}`, )*`{METHOD}) (/[^`? ]*)", page.text):
        yield from ((method, path) for method in re.findall(METHOD, methods))
    for path in re.findall(r"(?:(?<![\w./])|(?<=:8080))/api/[\w./{}-]+", page.code()):
        yield None, path


def unknown_routes(page):
    return [named for named in named_routes(page) if not any(is_route(*named, route) for route in routes())]


@cache
def texts_in_the_code():
    trees = (ast.parse(path.read_text("utf-8")) for path in (ROOT / "pi_neuron").rglob("*.py"))
    constants = (node.value for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return "\n".join(value for value in constants if isinstance(value, str))


def invented_messages(page):
    """The first column of a table headed "Message" quotes the program, with ... for what varies."""
    for table in re.findall(r"^\| Message \|.*?(?:\n\n|\Z)", page.text, re.MULTILINE | re.DOTALL):
        for row in table.strip().splitlines()[2:]:
            for message in re.findall("`(.*?)`", row.split("|")[1]):
                if not all(piece.strip() in texts_in_the_code() for piece in message.split("...")):
                    yield message


FAULTS = {
    broken_links: ["[a](absent.md)", "[a](config.md#absent)", "[a](#absent)", "![a](absent.png)"],
    wrong_configs: ["```toml\n[loop]\nrat = 5\n```", "```toml\n[loop\n```", "```toml\n# a.toml\n[loop\n```"],
    wrong_json: ['```json\n{"a": 1,}\n```', '```json\n{"inputs": ["a"], "layers": [], "outputs": ["y"]}\n```'],
    refused_commands: [
        "```sh\npi-neuron push\n```",
        "```sh\ncd x && sudo pi-neuron status \\\n  --jsn\n```",
        '```sh\ncurl -H "Bearer $(pi-neuron tokn)"\n```',
        "```console\n$ echo 1 | pi-neuron predict -\n1\n```",
    ],
    unknown_commands_in_prose: ["`pi-neuron halt`", "`sudo pi-neuron push --try 30s`"],
    unknown_routes: ["`PUT /api/state`", "`PUT`, `GET /metrics`", "```sh\ncurl http://pi:8080/api/stat\n```"],
    invented_messages: ["| Message | Do |\n|---|---|\n| `the store is ... upside down` | x |\n"],
}


@pytest.mark.parametrize("check", FAULTS)
def test_no_page_has_a_fault(check):
    faults = [f"{page.name}: {fault}" for page in PAGES for fault in check(page)]
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize(("check", "text"), [(check, text) for check, texts in FAULTS.items() for text in texts])
def test_a_fault_is_found(check, text):
    assert list(check(Page("docs/api.md", text)))


def keys_of(kind):
    if not (isinstance(kind, type) and issubclass(kind, BaseModel)):
        return {key for inner in get_args(kind) for key in keys_of(inner)}
    fields = kind.model_fields.items()
    return {key for name, field in fields for key in (field.alias or name, *keys_of(field.annotation))}


def absent(words, page):
    return set(words) - set(re.findall(r"[\w-]+", page.code()))


def missing_commands(page):
    return set(commands()) - {span.split()[0] for span in page.spans()}


def missing_options(page):
    spelt_long = {option for options in commands().values() for option in options if option.startswith("--")}
    return absent(spelt_long - {"--output"}, page)  # the manual writes -o


def missing_keys(page):
    drivers = [registry.driver(name) for registry in (INPUTS, OUTPUTS) for name in registry.built_in]
    return absent({key for kind in (Config, *drivers) for key in keys_of(kind)}, page)


def missing_types(page):
    return absent([*INPUTS.built_in, *OUTPUTS.built_in], page)


def missing_routes(page):
    named = [(method, path) for method, path in named_routes(page) if method]
    return {route for route in routes() if not any(is_route(*each, route) for each in named)}


def missing_packages(page):
    (contract,) = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["importlinter"]["contracts"]
    rows = [re.findall(r"\w+", cell) for cell in re.findall(r"^\| (`.*?`) \|", page.text, re.MULTILINE)]
    return [layer for layer in contract["layers"] if layer.split(" | ") not in rows]


def missing_pages(page):
    """Those that neither this page nor an index of a folder links to."""
    indexes = [page, *(other for other in PAGES[1:] if other.path.name == "README.md")]
    linked = {(index.path.parent / urlsplit(link).path).resolve() for index in indexes for link in index.links()}
    return [other.name for other in PAGES[1:] if other.path.resolve() not in linked]


@pytest.mark.parametrize(
    ("missing", "name", "sample"),
    [
        (missing_commands, "docs/commands.md", "rollback"),
        (missing_options, None, "--hold-out"),
        (missing_keys, "docs/config.md", "sender_retains"),
        (missing_keys, "docs/config.md", "discovery_prefix"),
        (missing_types, None, "mcp3302"),
        (missing_routes, "docs/api.md", "DELETE /api/trial"),
        (missing_packages, "docs/architecture.md", "`simulation`"),
        (missing_pages, "README.md", "tables.md"),
    ],
)
def test_nothing_is_left_out_and_an_omission_would_be_noticed(missing, name, sample):
    page = Page(name) if name else Page("README.md", "\n".join(page.text for page in PAGES))
    assert not missing(page)
    assert missing(Page(page.path, page.text.replace(sample, "gone")))
