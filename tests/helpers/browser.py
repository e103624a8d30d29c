import shutil

import pytest


def chromium():
    """Return the path of the browser, and skip the test if there is none."""
    return (
        shutil.which("chromium") or shutil.which("google-chrome") or pytest.skip("needs Chromium")
    )
