"""The Django project: settings, URLs, WSGI, the Celery app and the `sitepred` command."""
