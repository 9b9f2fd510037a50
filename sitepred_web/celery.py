"""The Celery app, for Celery's own tools: `celery -A sitepred_web inspect ping`."""

import os
from importlib import import_module

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "sitepred_web.settings")
django.setup()
app = import_module("annotation.jobs.worker").celery_worker_app()  # models can be imported only now
