"""The broker's URL, rewritten so that kombu reads it as a user means it."""

import math
from urllib.parse import parse_qsl, urlencode, urlsplit

# Left to itself, kombu accepts any certificate.
_VERIFIED = {"ssl_cert_reqs": "required", "ssl_check_hostname": "true"}
_TLS = *_VERIFIED, "ssl_ca_certs", "ssl_certfile", "ssl_keyfile"
_TIMEOUTS = "socket_timeout", "socket_connect_timeout", "health_check_interval"
_CERTIFICATE_RULES = {"required", "optional", "none", "CERT_REQUIRED", "CERT_OPTIONAL", "CERT_NONE"}


def for_kombu(text: str) -> tuple[str, dict[str, float]]:
    """The URL, and the options that kombu takes only beside it. Raises `ValueError`."""
    url = urlsplit(text)
    options, tls = dict(parse_qsl(url.query)), _TLS if url.scheme == "rediss" else ()
    if not options.keys() <= {"db", *_TIMEOUTS, *tls}:
        raise ValueError(f"the URL's only options are {', '.join(('db', *_TIMEOUTS, *tls))}")
    if options.get("ssl_cert_reqs", "none") not in _CERTIFICATE_RULES:
        raise ValueError("give ssl_cert_reqs as required, optional or none")
    database = options.pop("db", url.path.strip("/") or "0")
    if not database.isdecimal():
        raise ValueError("give the database as a number, such as redis://HOST:PORT/0")
    timeouts = {name: _seconds(name, options.pop(name)) for name in _TIMEOUTS if name in options}
    url = url._replace(path=database, query=urlencode(_VERIFIED | options) if tls else "")
    # To kombu, a semicolon separates the URLs of several brokers.
    return url.geturl().replace(";", "%3B"), timeouts


def _seconds(name: str, text: str) -> float:
    if not (text.replace(".", "", 1).isdecimal() and 0 < float(text) < math.inf):
        raise ValueError(f"give {name} as a number of seconds")
    return float(text)
