"""Short digests of JSON data. Records hold them, so they must never change."""

import json
from hashlib import sha256


def fingerprint(value: object) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
