"""An application's own SQL transaction, whichever library it comes from.

No library is imported here: whoever holds one of its objects has imported it already.
"""

import sys
from typing import Any

from studio.worker.errors import QueueConfigError


def _is_from(transaction: object, module: str, *classes: str) -> bool:
    loaded = sys.modules.get(module)
    return any(isinstance(transaction, getattr(loaded, name, ())) for name in classes)


def _is_djangos(transaction: object) -> bool:
    return _is_from(transaction, "django.db.backends.base.base", "BaseDatabaseWrapper") or _is_from(
        transaction, "django.utils.connection", "ConnectionProxy"
    )


def check_usable_in_a_thread(transaction: object) -> None:
    """Refuse what in another thread would quietly stand for another transaction."""
    if _is_djangos(transaction) or _is_from(transaction, "sqlalchemy.orm", "scoped_session"):
        raise QueueConfigError(
            "This transaction belongs to one thread, so enqueue_async cannot join it."
            " Call enqueue in that thread."
        )


def django_connection(transaction: Any) -> Any:
    """Django's connection, connected, or None if `transaction` is something else."""
    if not _is_djangos(transaction):
        return None
    transaction.validate_thread_sharing()
    transaction.validate_no_broken_transaction()
    transaction.ensure_connection()
    return transaction


def sqlalchemy_connection(transaction: Any) -> Any:
    """SQLAlchemy's connection, in a transaction, or None if `transaction` is something else."""
    if _is_from(transaction, "sqlalchemy.orm", "Session", "scoped_session"):
        transaction = transaction.connection()
    if not _is_from(transaction, "sqlalchemy.engine", "Connection"):
        return None
    # Or its `commit` would do nothing, since it would not know that anything was written.
    if not transaction.in_transaction():
        transaction.begin()
    return transaction


def wrong_kind(product: str, native: str, transaction: object) -> QueueConfigError:
    return QueueConfigError(
        f"A {product} queue's transaction is a {native}, or a SQLAlchemy session or connection or"
        f" Django's connection to {product}. This {type(transaction).__name__} is none of those."
    )
