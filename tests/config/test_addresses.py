"""The classifier alone: nothing here opens a connection."""

import pytest

from tenants.addresses import is_private, is_private_host

PRIVATE = """
127.0.0.1 127.8.9.10 0.0.0.0 10.1.2.3 172.16.0.1 172.31.255.255 192.168.1.1 169.254.10.20
100.64.0.1 192.0.0.192 198.18.0.1 224.0.0.1 255.255.255.255 :: ::1 fe80::1 fe80::1%eth0 fc00::1
fd12::1 fec0::1 ff02::1 ::ffff:127.0.0.1 ::ffff:a00:1 ::10.0.0.1 64:ff9b::a00:1 64:ff9b:1::1
2002:a00:1:: 2001::1
"""
PUBLIC = "93.184.216.34 172.32.0.1 100.128.0.1 2a00:1450::1 ::ffff:93.184.216.34 64:ff9b::5db8:d822"


@pytest.mark.parametrize("address", PRIVATE.split())
def test_private(address):
    assert is_private(address)
    assert is_private_host(address)


@pytest.mark.parametrize("address", PUBLIC.split())
def test_public(address):
    assert not is_private(address)
    assert not is_private_host(address)


@pytest.mark.parametrize(
    "host", ["localhost", "App.LOCALHOST.", "127.1", "0x7f000001", "2130706433"]
)
def test_other_spellings_of_loopback(host):
    assert is_private_host(host)


def test_a_name_is_left_to_be_judged_when_connecting():
    assert not is_private_host("llm.example.org")
    assert is_private("llm.example.org")
