"""What a phone needs to reach the app: an address, a certificate, a password and a QR code."""

import hashlib
import io
import secrets
import socket
import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import IPv4Address, IPv4Network
from pathlib import Path

import psutil
import segno
import trustme

from petid.errors import InputError

# Likeliest first: VPNs tend to take the second range, and containers the third.
_PRIVATE = tuple(map(IPv4Network, ("192.168.0.0/16", "10.0.0.0/8", "172.16.0.0/12")))
_UNMISTAKABLE = "abcdefghjkmnpqrstuvwxyz23456789"


def own_address() -> str:
    """This machine's address on a private network, read from its list of interfaces."""
    working = {name for name, status in psutil.net_if_stats().items() if status.isup}
    addresses = [
        each.address
        for name, assigned in psutil.net_if_addrs().items()
        for each in assigned
        if name in working and each.family == socket.AF_INET and not each.ptp
    ]
    for network in _PRIVATE:
        for address in addresses:
            if IPv4Address(address) in network:
                return address
    raise InputError("this machine is on no private network; join the phone's Wi-Fi first")


def new_password() -> str:
    """59 random bits, too many to guess over a network, in a form that is easy to type."""
    return "-".join("".join(secrets.choice(_UNMISTAKABLE) for _ in range(4)) for _ in range(3))


def write_certificate(host: str, file: Path) -> str:
    """Write a new key and certificate for `host`; gives the fingerprint that browsers show."""
    now = datetime.now(UTC)
    issued = trustme.CA(organization_name="petid").issue_cert(
        host,
        organization_name="petid",
        not_before=now - timedelta(days=1),
        not_after=now + timedelta(days=365),  # phones refuse long-lived certificates outright
    )
    file.touch(mode=0o600)
    file.write_bytes(issued.private_key_and_cert_chain_pem.bytes())
    certificate = ssl.PEM_cert_to_DER_cert(issued.cert_chain_pems[0].bytes().decode())
    return hashlib.sha256(certificate).digest().hex(":").upper()


def qr_code(url: str) -> str:
    text = io.StringIO()
    segno.make_qr(url).terminal(text, compact=True, border=2)
    return text.getvalue().rstrip("\n")
