"""The hub's download progress, as council's own events."""

import io
from typing import Any

from huggingface_hub.utils.tqdm import tqdm

from council.core.events import Advanced, Listener


def bar_for(listener: Listener, size: int) -> type[tqdm]:
    class DownloadBar(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            quiet = {**options, "file": io.StringIO(), "disable": False}
            super().__init__(*arguments, **quiet)  # type: ignore[no-untyped-call]

        def display(self, *_: object, **__: object) -> None:
            if self.unit == "B" and size:
                listener(Advanced("Downloading", min(int(self.n), size), size))

    return DownloadBar
