"""Rules, proofs, replay and tuning through each interface, small and large: python -m benchmarks.features"""

import shutil
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from playwright.sync_api import Page, sync_playwright

import pi_neuron
from benchmarks import building, rig
from benchmarks.timing import duration, print_table
from pi_neuron.service.history.summary_files import STEPS
from tests.daemons import Daemon, cli, wait_until
from tests.dashboard.conftest import OFFLINE
from tests.dashboard.parts import button, panel

SIZES = {"1 room, a day": (1, 1), "8 rooms, a week": (8, 7)}
INTERFACES = ("Python", "command", "HTTP", "dashboard")
# Clicks, and waits until the panel has drawn a new element of this kind.
CLICK_UNTIL = """(button, selector) => new Promise(done => {
    const [start, panel] = [performance.now(), button.closest("section")];
    const before = panel.querySelector(selector);
    button.click();
    (function look() {
        const isNew = ![null, before].includes(panel.querySelector(selector));
        requestAnimationFrame(isNew ? () => done((performance.now() - start) / 1000) : look);
    })();
})"""

Times = dict[str, float]


def timed(call: Callable[[], object], repeats: int = 5) -> float:
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds)


def command(*words: object) -> Callable[[], None]:
    return lambda: cli(*words).check_returncode()


def time_rules(daemon: Daemon, page: Page, rules: list[str]) -> Times:
    page.get_by_label("Rules, one to a line").fill("\n".join(rules))
    show = button(page, "Show its neurons")
    return {
        "Python": timed(lambda: pi_neuron.rule(daemon.config, *rules)),
        "command": timed(command("rule", daemon.config, *rules, "-o", daemon.folder / "rules.json")),
        "HTTP": timed(lambda: daemon.http.post("/api/rules", json={"rules": rules}).raise_for_status()),
        "dashboard": statistics.median(show.evaluate(CLICK_UNTIL, ".compiled > p") for _ in range(5)),
    }


def time_tuning(daemon: Daemon, page: Page) -> Times:
    table, tuned = daemon.folder / "days.csv", daemon.folder / "tuned.json"

    def job() -> None:
        daemon.http.post("/api/tuning", json={"source": "history"}).raise_for_status()
        wait_until(lambda: time.sleep(0.05) or daemon.http.get("/api/tuning").json()["status"] != "running", 600)
        assert daemon.http.get("/api/tuning").json()["error"] is None

    page.get_by_label("Tune on").select_option("history")
    return {
        "dashboard": button(panel(page, "Tune"), "Tune").evaluate(CLICK_UNTIL, ".tuned table"),
        "Python": timed(lambda: pi_neuron.tune(daemon.config, table), 1),
        "command": timed(command("tune", daemon.config, table, "-o", tuned), 1),
        "HTTP": timed(job, 1),
    }


def time_proofs(daemon: Daemon) -> Times:
    tuned = daemon.folder / "tuned.json"

    def upload() -> None:
        daemon.http.put("/api/model?trial=1m", content=tuned.read_bytes()).raise_for_status()

    return {
        "Python": timed(lambda: pi_neuron.prove(daemon.config, tuned).require()),
        "command": timed(command("prove", daemon.config, tuned)),
        "HTTP": timed(upload),
    }


def time_replay(daemon: Daemon) -> Times:
    table, tuned = daemon.folder / "days.csv", daemon.folder / "tuned.json"

    def preview() -> None:
        daemon.http.post("/api/preview?last=7d", content=tuned.read_bytes(), timeout=600).raise_for_status()

    return {"command": timed(command("replay", daemon.config, table, "--model", tuned), 1), "HTTP": timed(preview, 1)}


@contextmanager
def dashboard_of(daemon: Daemon) -> Iterator[Page]:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE).new_page()
        page.goto(f"{daemon.url}/#token={daemon.token}")
        yield page


def measure(rooms: int, days: int) -> dict[str, Times]:
    text = building.config_text(rooms)
    with rig.daemon_for(text, shape=None) as daemon:
        building.write_history(daemon.state_dir, rig.config_from(text), days, STEPS[0])
        rig.without_trace(daemon).start().set(**{f"temp{room}": 20 for room in range(rooms)})
        (daemon.folder / "days.csv").write_bytes(daemon.http.get("/api/history.csv?last=7d").content)
        with dashboard_of(daemon) as page:
            times = {"Compile rules": time_rules(daemon, page, building.rules(rooms))}
            times["Tune"] = time_tuning(daemon, page)
        return times | {"Prove the tuned model": time_proofs(daemon), "Replay it": time_replay(daemon)}


def main() -> None:
    if not shutil.which("chromium"):
        print("\nThe features were not timed: that needs chromium.")
        return
    for size, (rooms, days) in SIZES.items():
        rows = [
            [feature, *(duration(times[name]) if name in times else "" for name in INTERFACES)]
            for feature, times in measure(rooms, days).items()
        ]
        print_table(size, ["", *INTERFACES], rows)


if __name__ == "__main__":
    main()
