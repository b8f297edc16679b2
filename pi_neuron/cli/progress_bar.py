"""A progress bar on the terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar() -> Iterator[Callable[[float, str], None] | None]:
    """Gives a function that shows the fraction done and a remark, or None if there is no terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    with tqdm(total=1, bar_format="{percentage:3.0f}%|{bar}| {elapsed}{postfix}", leave=False, miniters=0) as bar:

        def show(fraction: float, remark: str) -> None:
            bar.set_postfix_str(remark, refresh=False)
            bar.update(fraction - bar.n)

        yield show
