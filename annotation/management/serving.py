"""The web server, and what the long-running commands share."""

import logging
import socket
import threading
from collections.abc import Callable

from django.conf import settings
from django.core.servers.basehttp import get_internal_wsgi_application
from waitress import create_server

from annotation.jobs.cores import local_workers
from annotation.jobs.pool import Pool, end_on_sigterm
from learning.errors import Refusal

EVERY_ADDRESS = ("0.0.0.0", "::")
WEB_THREADS = 8


def become_service() -> None:
    """Log what happens to runs, and end in good order when the system asks."""
    logging.getLogger("annotation").setLevel(logging.INFO)
    end_on_sigterm()


def serve(host: str, port: int, say: Callable[[str], None]) -> None:
    """Serve pages and sweep until stopped, with local workers unless a broker is configured."""
    from annotation.management.uploads import GuardedChannel  # it loads the API, which no worker needs

    listener = listen(host, port)
    name = "localhost" if host in EVERY_ADDRESS else f"[{host}]" if ":" in host else host
    settings.ALLOWED_HOSTS = list(dict.fromkeys([*settings.ALLOWED_HOSTS, name]))
    proxy = {"trusted_proxy": "*", "trusted_proxy_headers": "x-forwarded-for x-forwarded-proto"}
    server = create_server(
        get_internal_wsgi_application(),
        sockets=[listener],
        threads=WEB_THREADS,
        max_request_body_size=settings.ADMIN_UPLOAD_LIMIT,
        asyncore_use_poll=True,
        ident="sitepred",
        **(proxy if settings.HTTPS else {}),
    )
    server.channel_class = GuardedChannel
    become_service()
    with Pool(local_workers()) as pool:
        threading.Thread(target=server.run, daemon=True).start()
        say(f"Serving at http://{name}:{listener.getsockname()[1]}/ (Ctrl-C stops it)")
        if host in EVERY_ADDRESS:
            say(f"It answers to {', '.join(settings.ALLOWED_HOSTS)}. SITEPRED_ALLOWED_HOSTS adds names.")
        try:
            pool.tend_until_terminated()
        finally:
            server.task_dispatcher.shutdown()  # lets the requests in progress end


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        cause = getattr(error, "strerror", None) or error
        raise Refusal(f"Cannot listen on {host}, port {port}: {cause}. Try another --port.") from None
