"""Letting one call renew an expired login while the others wait."""

from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress

import anyio
from platformdirs import user_state_path

from council.agents.cli.profile import Profile
from council.system.locks import LockedError, locked

_POLL_SECONDS = 0.1
_LONGEST_WAIT_SECONDS = 45


@asynccontextmanager
async def one_refresh_at_a_time(profile: Profile) -> AsyncIterator[None]:
    """A refresh token can be spent once, and spending it twice can end the person's login.

    The first call takes a lock, which other councils respect too. The rest go on as soon as the
    login on disk is fresh, without waiting for that call to end.
    """
    lock = user_state_path("council") / f"{profile.name}-login.lock"
    with ExitStack() as held:
        # Where the state folder cannot be written, the call goes ahead without the lock.
        with anyio.move_on_after(_LONGEST_WAIT_SECONDS), suppress(OSError):
            while profile.login_expired():
                lock.parent.mkdir(parents=True, exist_ok=True)
                with suppress(LockedError):
                    held.enter_context(locked(lock, patience=0))
                    break
                await anyio.sleep(_POLL_SECONDS)
        yield
