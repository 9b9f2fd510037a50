"""Celery, if a broker is configured.

There is one message for each waiting step, but it names none: it tells a worker to claim whichever is next.
So the database alone decides the order, a message delivered twice does no harm, and lost ones can be
replaced by counting.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from django.conf import settings
from django.db import transaction

QUEUE = "sitepred"
TASK = "sitepred.step"

log = logging.getLogger(__name__)


@cache
def celery_app() -> Any:
    from celery import Celery

    app = Celery("sitepred", broker=settings.CELERY_BROKER_URL)
    app.conf.update(
        task_default_queue=QUEUE,
        task_ignore_result=True,
        # Together these two keep a busy worker from holding a message that an idle one could use.
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        worker_cancel_long_running_tasks_on_connection_loss=False,
    )
    return app


def announce(steps: int) -> None:
    """Tell the workers of new waiting steps, once the transaction has committed."""

    def send() -> None:
        with _connection() as connection:
            _send(connection, steps)

    if settings.CELERY_BROKER_URL:
        transaction.on_commit(send)


def top_up(waiting: int) -> None:
    """Replace lost messages, until there are as many as there are waiting steps."""
    if settings.CELERY_BROKER_URL and waiting:
        with _connection() as connection:
            queue = celery_app().amqp.queues[QUEUE].bind(connection.default_channel)
            _send(connection, waiting - queue.queue_declare().message_count)


def _send(connection: Any, messages: int) -> None:
    for _ in range(messages):
        celery_app().send_task(TASK, connection=connection, retry=False)


@contextmanager
def _connection() -> Iterator[Any]:
    """A broker that is down must neither fail a launch nor hold it up."""
    from kombu.exceptions import OperationalError

    options = {"socket_connect_timeout": 2, "socket_timeout": 5, "max_retries": 0}
    with celery_app().connection_for_write(transport_options=options) as connection:
        try:
            yield connection
        except (OperationalError, *connection.connection_errors, *connection.channel_errors) as error:
            log.warning("The broker does not answer, so steps wait for the next sweep: %s", error)
