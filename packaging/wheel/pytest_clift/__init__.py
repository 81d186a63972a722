"""Clift's plugin for pytest. `docs/pytest.md` describes it, and `plugin` is the module that pytest loads."""
