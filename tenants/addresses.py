"""Which addresses lie inside a network, where only a platform administrator may point a call."""

import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

GLOBAL_UNICAST = ip_network("2000::/3")
NAT64 = ip_network("64:ff9b::/96")
# These pass for public in some or all versions of `ipaddress`.
INTERNAL = (
    ip_network("192.0.0.0/24"),  # protocol assignments
    ip_network("168.63.129.16/32"),  # Azure's host agent
    ip_network("2001::/23"),  # protocol assignments, Teredo among them
    ip_network("2002::/16"),  # 6to4, which wraps any IPv4 address
)


def is_private(address: str) -> bool:
    """True for all but public unicast IP addresses, and for what is no IP address at all."""
    try:
        ip = ip_address(address)
    except ValueError:
        return True
    if isinstance(ip, IPv6Address):
        if ip.ipv4_mapped or ip in NAT64:
            return is_private(str(IPv4Address(ip.packed[-4:])))
        if ip not in GLOBAL_UNICAST:
            return True
    return not ip.is_global or ip.is_multicast or any(ip in network for network in INTERNAL)


def is_private_host(host: str) -> bool:
    """Whether a host is private on its face. Other names are judged when connecting."""
    if host.rstrip(".").rpartition(".")[2].lower() == "localhost":
        return True
    if ":" in host:
        return is_private(host)
    try:
        return is_private(socket.inet_ntoa(socket.inet_aton(host)))  # also 127.1 and 0x7f000001
    except (OSError, ValueError):
        return False
