"""The application, for `sitepred serve` or any other WSGI server."""

import os

from django.core.wsgi import get_wsgi_application

from annotation.management.installation import open_installation

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "sitepred_web.settings")
open_installation()
application = get_wsgi_application()
