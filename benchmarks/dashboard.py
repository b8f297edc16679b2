"""The dashboard in headless Chromium, on a small and a large network: python -m benchmarks.dashboard"""

import shutil
import statistics
import time
import tomllib

from playwright.sync_api import Browser, sync_playwright

from benchmarks import rig
from benchmarks.history import write_month
from benchmarks.timing import duration, print_table
from pi_neuron.config.load import parse_config
from pi_neuron.service.history.summary import Summary
from pi_neuron.service.history.summary_files import STEPS
from tests.daemons import Daemon, wait_until
from tests.dashboard.conftest import OFFLINE

SHAPES, LOADS, MOVES = ("8-16-4", "8-256-256-4"), 5, 30
UNTIL_DRAWN = """() => new Promise(done => (function look() {
    document.querySelector(".cell, .heat") ? done(performance.now() / 1000) : requestAnimationFrame(look);
})())"""
MOVE = """(slider, value) => {
    slider.value = value;
    const at = Date.now() / 1000;
    slider.dispatchEvent(new Event("input"));
    return at;
}"""
WEEK = """button => new Promise(done => {
    const start = performance.now();
    button.click();
    (function look() {
        const line = document.querySelector("#charts path.input:not(.area)").getAttribute("d");
        const isDrawn = line.split("L").length > 1000;
        requestAnimationFrame(isDrawn ? () => done((performance.now() - start) / 1000) : look);
    })();
})"""
FRAMES = """() => new Promise(done => {
    let frames = 0;
    const start = performance.now();
    (function count() {
        performance.now() - start < 3000 ? requestAnimationFrame(count) : done(frames / 3);
        frames++;
    })();
})"""


def measure(browser: Browser, daemon: Daemon) -> list[str]:
    loads, delays = [], []
    for _ in range(LOADS):
        with browser.new_context() as context:  # with an empty cache
            page = context.new_page()
            page.goto(f"{daemon.url}/#token={daemon.token}", wait_until="commit")
            loads.append(page.evaluate(UNTIL_DRAWN))
    with browser.new_page() as page:
        page.goto(f"{daemon.url}/#token={daemon.token}")
        slider, pin = page.get_by_role("slider", name="Bias", exact=True), rig.PWM_PINS[0]
        for move in range(MOVES):
            seen = len(daemon.events(pin))
            moved_at = slider.evaluate(MOVE, move % 2 * 2 - 1)
            changed_at = wait_until(lambda seen=seen: daemon.events(pin)[seen:])[0][0]
            delays.append(changed_at + time.time() - time.monotonic() - moved_at)
            time.sleep(0.2)
        frames = page.evaluate(FRAMES)
    return [duration(statistics.median(loads)), duration(statistics.median(delays)), f"{frames:.0f}"]


def measure_week(browser: Browser) -> str:
    """From the click on Week until it is drawn, for 8 inputs and 4 outputs with a month on disk at the finest step."""
    text = rig.config_text() + "[history]\nrecord = true\n"
    with rig.daemon_for(text) as daemon, browser.new_page() as page:
        daemon.state_dir.mkdir(exist_ok=True)
        write_month(daemon.state_dir, Summary(parse_config(tomllib.loads(text))).names, STEPS[0])
        daemon.start()
        page.goto(f"{daemon.url}/#token={daemon.token}")
        page.get_by_text("live · ").wait_for()
        week = page.get_by_role("button", name="Week")
        return duration(statistics.median(week.evaluate(WEEK) for _ in range(LOADS)))


def main() -> None:
    if not (executable := shutil.which("chromium")):
        print("\nThe dashboard was not timed: it needs chromium.")
        return
    rows = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable, args=OFFLINE)
        for shape in SHAPES:
            with rig.daemon_for(rig.config_text().replace("limits = [0, 0.8]", ""), shape) as daemon:
                daemon.start().set(**{f"x{index}": 1 for index in range(8)})
                rows.append([shape, *measure(browser, daemon)])
        week = measure_week(browser)
    print_table("The dashboard", ["", "first load until drawn", "slider to pin", "frames a second"], rows)
    print(f"A week's history until drawn: {week}")


if __name__ == "__main__":
    main()
