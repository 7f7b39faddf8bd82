"""The results of test emails, kept for a page that is reloaded while a slow server answers."""

from collections.abc import Callable
from concurrent.futures import Future

from renderers.cache import Cache
from studio.web.preview.fixtures import ActionError

_KEPT_RESULTS = 64


class SendResults:
    def __init__(self) -> None:
        self._results: Cache[Future[str]] = Cache(_KEPT_RESULTS)

    def record(self, key: str, send: Callable[[], str]) -> str:
        result = self._results.put(key, Future())
        try:
            result.set_result(send())
        except Exception as error:
            result.set_exception(error)
        return result.result()

    def wait_for(self, key: str) -> str:
        if result := self._results.get(key):
            return result.result()
        raise ActionError("The studio has no record of it, so look in the inbox.")
