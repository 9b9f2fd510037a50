"""Options that the site predictor's commands share."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any, get_args

from learning.language import SITES_MODEL
from learning.proteins import FEATURE_KEYS
from learning.sites.settings import RULES_THRESHOLD, Method, Settings


def add_method_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--method",
        choices=get_args(Method),
        type=str.lower,
        help="combined: rules and templates, calibrated; rules: the decision trees and their machines alone",
    )
    parser.add_argument(
        "--threshold",
        metavar="T",
        help=f"the lowest score that counts (default: {RULES_THRESHOLD:.2f} for rules; "
        "for combined, one that training chooses for each feature)",
    )


def add_learning_arguments(parser: ArgumentParser) -> None:
    lists: dict[str, Any] = {"nargs": "+", "action": "extend"}
    parser.add_argument(
        "--family", dest="families", metavar="IPR", help="only the members of these InterPro entries", **lists
    )
    parser.add_argument(
        "--feature", dest="features", metavar="KEY", help=f"only these of {', '.join(FEATURE_KEYS)}", **lists
    )
    add_method_arguments(parser)
    parser.add_argument("--seed", metavar="N", help="of every random choice (default: 0)")
    parser.add_argument(
        "--include-unreviewed",
        action="store_true",
        help="also use unreviewed entries, whose features are themselves predictions",
    )
    parser.add_argument(
        "--language-model",
        nargs="?",
        const=SITES_MODEL,
        type=name_or_folder,
        metavar="NAME",
        help=f"add the evidence of an ESM-2 model, by name or folder (default: {SITES_MODEL})",
    )


def parameters_of(options: dict[str, Any]) -> dict[str, Any]:
    return {name: options.get(name) for name in Settings.__struct_fields__}


def name_or_folder(text: str) -> str:
    # Workers do not share this command's working directory.
    return str(Path(text).resolve()) if text and Path(text).is_dir() else text
