import base64
import gzip
import json
import re

import pytest


@pytest.fixture(scope="session")
def unpack():
    """The streets that a page carries."""

    def streets_in(html):
        return json.loads(gzip.decompress(base64.b64decode(re.search(r"H4sI[\w+/=]+", html)[0])))

    return streets_in
