"""The `sitepred` command, which `manage.py` also calls."""

import atexit
import gc
import os
import sys
from importlib import import_module

from annotation.management.exits import quiet_exits

COMMANDS = {
    "demo": "import, cross-validate, train and serve, in a data folder of its own",
    "import": "import UniProtKB entries, InterPro lists, taxonomy, GO files or FASTA",
    "download": "import from UniProt's REST API",
    "crossvalidate": "measure site prediction on the imported entries",
    "train": "learn from the imported entries, and publish the model",
    "predict": "predict the functional sites of proteins",
    "localize": "train, evaluate and predict subcellular location",
    "model": "list, export, import and publish models",
    "run": "list, cancel, resume and delete background runs",
    "serve": "start the web server, with local workers",
    "user": "manage admins and curators",
    "worker": "work on runs",
    "sweep": "reclaim the work of lost workers",
    "backup": "write the database and the models to one file",
    "restore": "fill a new installation from a backup",
}
# These are imported before Django is set up: they may choose their data folder, or need none.
SELF_STARTING = {"demo", "predict", "localize"}
DJANGO_DATA_COMMANDS = {"shell", "dbshell", "changepassword", "createsuperuser", "dumpdata", "loaddata"}


def usage() -> str:
    commands = "\n".join(f"  {name:<15}{summary}" for name, summary in COMMANDS.items())
    return (
        "usage: sitepred COMMAND [OPTIONS]\n\n"
        "Predicts functional sites and subcellular location of proteins, learned from Swiss-Prot.\n\n"
        f"{commands}\n\n"
        "`sitepred COMMAND --help` explains a command. `sitepred demo` is a good first one."
    )


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "sitepred_web.settings")
    # Importing makes many objects and no garbage, and at the exit none is worth looking for.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    with quiet_exits():
        match sys.argv[1:]:
            case [] | ["-h" | "--help" | "help"]:
                print(usage())
            case ["--version" | "version"]:
                from importlib.metadata import version

                print("sitepred", version("sitepred"))
            case ["help", name]:
                _run(name, ["--help"])
            case [name, *arguments]:
                _run(name, arguments)


def _run(name: str, arguments: list[str]) -> None:
    import django
    from django.core.management import execute_from_command_line, get_commands

    from annotation.management.installation import open_installation

    argv = ["sitepred", name, *arguments]
    if name not in SELF_STARTING:
        django.setup()
    if name in COMMANDS:
        import_module(f"annotation.management.commands.{name}").Command().run_from_argv(argv)
    elif name in get_commands():  # Django's own: check, shell, changepassword and so on
        if name in DJANGO_DATA_COMMANDS:
            open_installation()
        execute_from_command_line(argv)
    else:
        print(f"sitepred: there is no command {name!r}.\n\n{usage()}", file=sys.stderr)
        sys.exit(2)
