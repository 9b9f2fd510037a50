"""Settings, read from the environment. docs/configuration.md lists the variables."""

from importlib.util import find_spec
from pathlib import Path

import environ
import platformdirs

from learning.errors import Refusal
from sitepred_web.secret import secret_key

env = environ.Env()


def _number(name: str, default: int, least: int = 1) -> int:
    text = env.str(name, "").strip() or str(default)
    if not text.isdecimal() or int(text) < least:
        raise Refusal(f"{name} must be a whole number from {least} up, not {text!r}.")
    return int(text)


# Storage and jobs

DATA_DIR = Path(env.str("SITEPRED_DATA_DIR", "") or platformdirs.user_data_dir("sitepred"))
DATA_DIR = DATA_DIR.expanduser().absolute()

if _database_url := env.str("DATABASE_URL", ""):
    if not _database_url.startswith(("postgres://", "postgresql://")):
        raise Refusal("DATABASE_URL must read postgres://USER:PASSWORD@HOST/NAME. Unset it to use SQLite.")
    _database = env.db_url_config(_database_url)
    _database.setdefault("OPTIONS", {}).setdefault("connect_timeout", 10)
else:
    _database = {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": DATA_DIR / "sitepred.sqlite3",
        "TEST": {"NAME": DATA_DIR / "test.sqlite3"},  # a file, which threads can share
        "OPTIONS": {
            # A deferred transaction that goes on to write fails at once if another has written meanwhile.
            "transaction_mode": "IMMEDIATE",
            "timeout": 60,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
        },
    }
DATABASES = {"default": {**_database, "CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# Throttles count in files: every process sees them, and no page has to wait for the database's writer.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.filebased.FileBasedCache",
        "LOCATION": DATA_DIR / "cache",
        "OPTIONS": {"MAX_ENTRIES": 5000},
    }
}

CELERY_BROKER_URL = env.str("CELERY_BROKER_URL", "")
if CELERY_BROKER_URL and "://" not in CELERY_BROKER_URL:
    raise Refusal("CELERY_BROKER_URL must read redis://HOST:PORT/0. Unset it to use local workers.")
WORKERS = _number("SITEPRED_WORKERS", 0, least=0)  # 0: one per core
LEASE_SECONDS = _number("SITEPRED_LEASE_SECONDS", 60, least=2)
SWEEP_SECONDS: float = 5
UNIPROT_URL = env.str("SITEPRED_UNIPROT_URL", "https://rest.uniprot.org")

SENDS_MAIL = bool(env.str("EMAIL_URL", ""))
if SENDS_MAIL:
    vars().update(env.email_url("EMAIL_URL"))
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = env.str("SITEPRED_MAIL_FROM", "sitepred@localhost")

# The application

INSTALLED_APPS = [
    "annotation",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "rest_framework",
    "rest_framework.authtoken",
    "django_filters",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "sitepred_web.urls"
WSGI_APPLICATION = "sitepred_web.wsgi.application"
TIME_ZONE = "UTC"
USE_I18N = False

# A wheel carries templates/ and static/ inside this package; a checkout has them beside it.
_package = Path(__file__).parent
_assets = _package if (_package / "templates").is_dir() else _package.parent
_plotly = Path(str(getattr(find_spec("plotly"), "origin", ""))).parent  # found without importing it

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [_assets / "static", ("plotly", _plotly / "package_data")]
WHITENOISE_USE_FINDERS = True

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "annotation.api.credentials.BearerAuthentication",
        "annotation.api.credentials.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_THROTTLE_CLASSES": ["annotation.api.credentials.VisitorThrottle"],
    "DEFAULT_PARSER_CLASSES": [
        "annotation.api.wire.JSONParser",
        "rest_framework.parsers.FormParser",
        "rest_framework.parsers.MultiPartParser",
    ],
    "DEFAULT_RENDERER_CLASSES": ["annotation.api.wire.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "annotation.api.wire.OneFormat",
    "DEFAULT_SCHEMA_CLASS": "annotation.api.schema.EndpointSchema",
    "EXCEPTION_HANDLER": "annotation.api.errors.answer_error",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "sitepred",
    "DESCRIPTION": "Functional sites and subcellular locations of proteins. Positions count from 1.",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SORT_OPERATIONS": False,
    "SORT_OPERATION_PARAMETERS": False,
    "POSTPROCESSING_HOOKS": ["annotation.api.schema.add_components"],
}

# Safety

DEBUG = env.bool("SITEPRED_DEBUG", False)
SECRET_KEY = secret_key(DATA_DIR)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
ALLOWED_HOSTS += [host.strip() for host in env.list("SITEPRED_ALLOWED_HOSTS", default=[])]

LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "review"
LOGOUT_REDIRECT_URL = "/"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]

ADMIN_UPLOAD_LIMIT = _number("SITEPRED_MAX_UPLOAD_MB", 2048) * 2**20  # of a whole request
VISITOR_UPLOAD_LIMIT = 220 * 10**6  # a submission's two files and its form
DATA_UPLOAD_MAX_MEMORY_SIZE = 16 * 2**20  # of a request less its files: pasted sequences, JSON
DATA_UPLOAD_MAX_NUMBER_FIELDS = 5000

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "style-src": ["'self'", "'unsafe-inline'"],  # Plotly styles its plots inline
        "img-src": ["'self'", "data:", "blob:"],
        "object-src": ["'none'"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
    }
}

HTTPS = env.bool("SITEPRED_HTTPS", False)  # behind one proxy that ends TLS
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = HTTPS
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = HTTPS
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if HTTPS else 0
SECURE_REDIRECT_EXEMPT = [r"^health/$"]

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"line": {"format": "%(asctime)s %(levelname)s [%(process)d] %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},  # it warns of every request that waits for a thread
    },
}
