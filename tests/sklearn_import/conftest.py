from tests.importing.conftest import quick_c  # noqa: F401 - a fixture
