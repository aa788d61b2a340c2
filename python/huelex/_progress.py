"""Progress bars that share nothing with other processes.

tqdm's own lock is shared with forked children, and one that is killed while it holds the lock
leaves the parent waiting for ever.
"""

import os
import threading
from typing import TYPE_CHECKING

import tqdm

if TYPE_CHECKING:
    ProgressBar = tqdm.tqdm
else:

    class ProgressBar(tqdm.tqdm):
        monitor_interval = 0  # No thread of its own.


def _renew_lock() -> None:
    ProgressBar.set_lock(threading.RLock())


_renew_lock()
os.register_at_fork(after_in_child=_renew_lock)
