import pytest

from learning.language import SMALLEST_MODEL, is_installed
from learning.language.embedding import Embedder


@pytest.fixture(scope="session")
def embedder():
    if not is_installed():
        pytest.skip('the "esm" extra is not installed')
    return Embedder(SMALLEST_MODEL)
