"""The remedies and the profile, which depend on the middleware."""

from xml.etree import ElementTree

import pytest

from headway.ros import middleware
from headway.ros.config import CAMERA
from headway.shipped import DDS_PROFILE, DDS_SUBSCRIBER_PROFILE


@pytest.mark.parametrize("name", ["fastrtps", "fastrtps_dynamic", "cyclonedds", "zenoh"])
def test_each_middleware_gets_only_its_own_remedies(monkeypatch, name):
    monkeypatch.setattr(middleware, "get_rmw_implementation_identifier", lambda: f"rmw_{name}_cpp")
    assert ("fastdds.xml" in middleware.loss_remedy()) == ("fastrtps" in name)
    assert ("rmw_zenohd" in middleware.discovery_remedy()) == (name == "zenoh")


def test_the_profile_leaves_the_network_to_ros():
    """Under ROS_LOCALHOST_ONLY, ROS drops the built-in transports, but keeps a profile's own."""
    profile = ElementTree.parse(DDS_PROFILE)
    assert [each.text for each in profile.iterfind(".//{*}type")] == ["SHM"]
    assert profile.findtext(".//{*}useBuiltinTransports") == "true"


@pytest.mark.parametrize(
    ("least", "own", "changed"),
    [(1, {}, True), (2**31 - 1, {}, False), (1, {"FASTRTPS_DEFAULT_PROFILES_FILE": "a"}, False)],
)
def test_the_node_takes_udp_only_if_frames_fit_and_the_user_chose_nothing(
    monkeypatch, least, own, changed
):
    monkeypatch.setattr(middleware.os, "environ", environment := dict(own))
    monkeypatch.setitem(vars(CAMERA), "least_socket_bytes", least)
    middleware.use_large_receive_buffer()
    assert ({"UDPv4", str(DDS_SUBSCRIBER_PROFILE)} == set(environment.values())) == changed
    assert changed or environment == own
    assert not list(ElementTree.parse(DDS_SUBSCRIBER_PROFILE).iterfind(".//{*}userTransports"))
